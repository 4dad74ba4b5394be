"""The robot framework: driver interface, robot models and the safety gate."""
