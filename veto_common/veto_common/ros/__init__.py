"""The parts of veto_common that need ROS."""
