"""Paths through a map."""
