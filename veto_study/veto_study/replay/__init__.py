"""Playing a bag to the viewer."""
