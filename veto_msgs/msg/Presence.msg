# A viewer node's operators. Sent on each change, and repeated as its heartbeat.
string viewer_id
string[] operator_ids
string[] full_robots  # robots to which any of these operators is fully subscribed
