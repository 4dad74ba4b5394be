# RoomsWorld's robot. The original is a point with this top speed, so this one is small and round.
version: 1
footprint: {front: 0.2, rear: 0.2, width: 0.4, corner_radius: 0.2}
height: 0.4
limits:
  linear: 0.78
  angular: 1.6
  linear_accel: 1.0
  angular_accel: 4.0
  linear_decel: 2.0
  angular_decel: 5.0
laser: {mount: [0, 0, 0.2, 0]}
camera: {mount: [0.1, 0, 0.45, 0], field_of_view: 90}
bumpers: {front: 3, rear: 3}
wheels: {radius: 0.1, separation: 0.383}
