"""Writing and reading rosbag2 folders in MCAP. It needs no ROS."""
