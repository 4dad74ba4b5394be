"""`veto doctor`: takes a snapshot of the ROS graph and the machine, and finds faults in it."""
