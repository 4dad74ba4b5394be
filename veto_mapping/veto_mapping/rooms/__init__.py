"""Finding the rooms of a map and the doorways between them."""
