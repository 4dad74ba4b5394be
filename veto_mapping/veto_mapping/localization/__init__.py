"""Tracking and finding robots in a known map."""
