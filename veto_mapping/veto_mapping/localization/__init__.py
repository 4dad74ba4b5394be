"""Tracking robots in a known map."""
