"""Going to a goal."""
