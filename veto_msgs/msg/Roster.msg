# The relay's robots and leases. Sent on each change, and repeated as the relay's heartbeat.
RosterEntry[] robots
