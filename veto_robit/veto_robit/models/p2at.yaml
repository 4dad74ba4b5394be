# USARSim's Pioneer 2-AT. Lengths in m. Size, wheels and top speed are those that USARSim reports.
version: 1
footprint: {front: 0.2619, rear: 0.2619, width: 0.4968, corner_radius: 0.1}
height: 0.47
limits:
  linear: 0.70005
  angular: 2.971
  linear_accel: 2.0
  angular_accel: 8.0
laser: {mount: [0.125, 0, 0.37, 0]}
camera: {mount: [0.1, 0, 0.51, 0], field_of_view: 60, pan: [-100, 100], tilt: [-30, 30]}
bumpers: {front: 5, rear: 5}
wheels: {radius: 0.13, separation: 0.4712, base: 0.2884, mass: 14}
sonars:  # x, y, z, yaw in degrees
  - [0.145, 0.13, 0.25, 90]
  - [0.185, 0.115, 0.25, 50]
  - [0.22, 0.08, 0.25, 30]
  - [0.24, 0.025, 0.25, 10]
  - [0.24, -0.025, 0.25, -10]
  - [0.22, -0.08, 0.25, -30]
  - [0.185, -0.115, 0.25, -50]
  - [0.145, -0.13, 0.25, -90]
  - [-0.145, -0.13, 0.25, -90]
  - [-0.185, -0.115, 0.25, -130]
  - [-0.22, -0.08, 0.25, -150]
  - [-0.24, -0.025, 0.25, -170]
  - [-0.24, 0.025, 0.25, 170]
  - [-0.22, 0.08, 0.25, 150]
  - [-0.185, 0.115, 0.25, 130]
  - [-0.145, 0.13, 0.25, 90]
