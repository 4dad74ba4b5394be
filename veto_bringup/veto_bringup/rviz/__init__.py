"""Inspecting a lab in rviz."""
