# MobileRobots Pioneer 3-AT. Lengths in m. Heights are estimates; the limits are for indoor use.
version: 1
footprint: {front: 0.313, rear: 0.313, width: 0.505, corner_radius: 0.1}
height: 0.47
limits:
  linear: 0.7
  angular: 1.0
  linear_accel: 0.5
  angular_accel: 1.5
  linear_decel: 1.0
  angular_decel: 2.5
laser: {mount: [0.125, 0, 0.37, 0]}
bumpers: {front: 5, rear: 5}
sonars:  # x, y, z, yaw in degrees
  - [0.147, 0.136, 0.25, 90]
  - [0.193, 0.119, 0.25, 50]
  - [0.227, 0.079, 0.25, 30]
  - [0.245, 0.027, 0.25, 10]
  - [0.245, -0.027, 0.25, -10]
  - [0.227, -0.079, 0.25, -30]
  - [0.193, -0.119, 0.25, -50]
  - [0.147, -0.136, 0.25, -90]
  - [-0.144, -0.136, 0.25, -90]
  - [-0.189, -0.119, 0.25, -130]
  - [-0.223, -0.079, 0.25, -150]
  - [-0.241, -0.027, 0.25, -170]
  - [-0.241, 0.027, 0.25, 170]
  - [-0.223, 0.079, 0.25, 150]
  - [-0.189, 0.119, 0.25, 130]
  - [-0.144, 0.136, 0.25, 90]
