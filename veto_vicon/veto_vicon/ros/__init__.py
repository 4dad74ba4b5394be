"""The parts of the Vicon node."""
