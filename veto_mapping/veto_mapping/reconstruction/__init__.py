"""3D from cameras: stereo depth, visual odometry, fusion and meshing, on a CPU or a GPU."""
