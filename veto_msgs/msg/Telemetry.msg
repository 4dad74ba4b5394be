# All that the relay and the localiser need of one robot, so that one subscription to
# /veto/telemetry serves any number of robots.
builtin_interfaces/Time stamp
RobotState state

float64[3] odom  # x, y, yaw of base_link in NAME/odom when the readings were taken
uint32 odom_epoch  # changes when the odometry starts again from a new origin
bool localizes_itself  # the localiser must leave this robot alone

LaserFan[] lasers  # empty when there is no new scan
float32[] sonar  # rows of x, y, z, yaw in base_link, and range (+Inf for no echo)
