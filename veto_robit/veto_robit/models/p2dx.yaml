# USARSim's Pioneer 2-DX. Lengths in m. The wheels are fitted to a recording; the rest is estimated.
version: 1
footprint: {front: 0.2, rear: 0.26, width: 0.4, corner_radius: 0.18}
height: 0.42
limits:
  linear: 0.7
  angular: 4.375
  linear_accel: 2.0
  angular_accel: 10.0
laser: {mount: [0.02, 0, 0.32, 0]}
camera: {mount: [0.1, 0, 0.46, 0], field_of_view: 60, pan: [-100, 100], tilt: [-30, 30]}
bumpers: {front: 5, rear: 5}
wheels: {radius: 0.1, separation: 0.32, mass: 9}
sonars:  # x, y, z, yaw in degrees
  - [0.069, 0.136, 0.2, 90]
  - [0.114, 0.119, 0.2, 50]
  - [0.148, 0.078, 0.2, 30]
  - [0.166, 0.027, 0.2, 10]
  - [0.166, -0.027, 0.2, -10]
  - [0.148, -0.078, 0.2, -30]
  - [0.114, -0.119, 0.2, -50]
  - [0.069, -0.136, 0.2, -90]
