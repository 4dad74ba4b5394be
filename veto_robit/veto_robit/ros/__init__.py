"""The ROS side of a robot."""
