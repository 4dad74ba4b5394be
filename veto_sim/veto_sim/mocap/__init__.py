"""Simulated motion capture: a figure that walks, cameras that see it, and their servers."""
