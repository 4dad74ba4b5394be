"""Tells a robot's base from the tools that listen to its cmd_vel."""

TOOLS = ("_ros2cli", "rosbag2_recorder", "rqt_gui", "rviz", "foxglove_bridge", "plotjuggler")


def is_tool(node_name: str) -> bool:
    return node_name.rsplit("/", 1)[-1].startswith(TOOLS)
