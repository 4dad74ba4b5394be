"""The driver for any ROS 2 robot that has odometry, a scan and cmd_vel."""
