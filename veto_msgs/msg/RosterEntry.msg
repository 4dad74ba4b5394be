RobotInfo info
bool online
string driver_id  # the operator who holds the lease; empty when nobody does
string driver_name
