"""A simulated world and its sensors, behind emulated ARCOS firmware."""
