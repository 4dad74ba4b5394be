"""SICK lasers."""
