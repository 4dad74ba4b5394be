# MobileRobots PatrolBot. Lengths in m. Heights are estimates; the limits are for indoor use.
version: 1
footprint: {front: 0.27, rear: 0.27, width: 0.48, corner_radius: 0.18}
height: 0.4
limits:
  linear: 1.0
  angular: 1.4
  linear_accel: 0.7
  angular_accel: 2.5
  linear_decel: 1.2
  angular_decel: 3.5
laser: {mount: [0.037, 0, 0.27, 0], flipped: true}
camera: {mount: [0.11, 0, 0.446, 0], field_of_view: 70, pan: [-98, 98], tilt: [-30, 30]}
bumpers: {front: 6, rear: 6}
sonars:  # x, y, z, yaw in degrees
  - [0.083, 0.229, 0.2, 90]
  - [0.169, 0.202, 0.2, 55]
  - [0.232, 0.134, 0.2, 30]
  - [0.263, 0.046, 0.2, 10]
  - [0.263, -0.046, 0.2, -10]
  - [0.232, -0.134, 0.2, -30]
  - [0.169, -0.202, 0.2, -55]
  - [0.083, -0.229, 0.2, -90]
  - [-0.083, -0.229, 0.2, -90]
  - [-0.169, -0.202, 0.2, -125]
  - [-0.232, -0.134, 0.2, -150]
  - [-0.263, -0.046, 0.2, -170]
  - [-0.263, 0.046, 0.2, 170]
  - [-0.232, 0.134, 0.2, 150]
  - [-0.169, 0.202, 0.2, 125]
  - [-0.083, 0.229, 0.2, 90]
