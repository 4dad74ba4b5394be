"""A user study: its file, its order, its scores and its results."""
