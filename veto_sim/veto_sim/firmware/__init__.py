"""Emulated ARCOS firmware."""
