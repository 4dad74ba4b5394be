"""A 3D level, generated from a map."""
