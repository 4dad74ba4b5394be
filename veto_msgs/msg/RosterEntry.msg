RobotInfo info
bool online
string driver_id  # the operator who holds the lease; empty when nobody does
string driver_name
string[] asking_ids  # operators who have asked for it, the earliest first
string[] asking_names
string seized_by  # the admin's name, while a lease that they took by force lasts
