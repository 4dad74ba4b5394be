# How the mapper has since moved the poses that it gave. Latched on /veto/corrections.
string[] robots
float64[] rows  # the robot's index, the stamp from which it holds, and x, y, yaw to put before a pose
