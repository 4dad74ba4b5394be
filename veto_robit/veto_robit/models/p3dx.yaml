# MobileRobots Pioneer 3-DX. Lengths in m. Heights are estimates; the limits are for indoor use.
version: 1
footprint: {front: 0.21, rear: 0.301, width: 0.425, corner_radius: 0.15}
height: 0.42
limits:
  linear: 0.9
  angular: 1.4
  linear_accel: 0.6
  angular_accel: 2.5
  linear_decel: 1.0
  angular_decel: 3.5
laser: {mount: [0.021, 0, 0.32, 0]}
bumpers: {front: 5, rear: 5}
sonars:  # x, y, z, yaw in degrees
  - [0.069, 0.136, 0.2, 90]
  - [0.114, 0.119, 0.2, 50]
  - [0.148, 0.078, 0.2, 30]
  - [0.166, 0.027, 0.2, 10]
  - [0.166, -0.027, 0.2, -10]
  - [0.148, -0.078, 0.2, -30]
  - [0.114, -0.119, 0.2, -50]
  - [0.069, -0.136, 0.2, -90]
  - [-0.157, -0.136, 0.2, -90]
  - [-0.203, -0.119, 0.2, -130]
  - [-0.237, -0.078, 0.2, -150]
  - [-0.255, -0.027, 0.2, -170]
  - [-0.255, 0.027, 0.2, 170]
  - [-0.237, 0.078, 0.2, 150]
  - [-0.203, 0.119, 0.2, 130]
  - [-0.157, 0.136, 0.2, 90]
