"""Recorded laser logs and bags."""
