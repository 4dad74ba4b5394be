"""The files of motion capture."""
