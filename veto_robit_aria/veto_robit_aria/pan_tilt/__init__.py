"""Pan-tilt units."""
