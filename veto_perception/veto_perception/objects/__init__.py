"""Recognising objects and people in photos."""
