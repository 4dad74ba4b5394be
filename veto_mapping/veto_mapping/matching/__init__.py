"""Fitting laser points to other points or to a map."""
