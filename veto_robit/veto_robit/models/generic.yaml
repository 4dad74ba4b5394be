# A small round base such as a TurtleBot, with cautious limits. Its driver finds the laser.
# For a robot wider than 0.36 m, copy this file and give its true size.
version: 1
footprint: {front: 0.18, rear: 0.18, width: 0.36, corner_radius: 0.18}
height: 0.35
limits:
  linear: 0.3
  angular: 1.0
  linear_accel: 0.5
  angular_accel: 1.5
