# What the relay passes on of one telemetry message.
RobotState state

bool has_readings  # only while someone is fully subscribed
LaserFan[] lasers
float32[] sonar  # as in Telemetry

bool has_proximity
float32[] near_walls  # rows of x, y, z in the map: readings on mapped walls
float32[] near_obstacles  # the same for readings that the map does not explain
