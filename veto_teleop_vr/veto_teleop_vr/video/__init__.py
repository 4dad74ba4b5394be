"""Cameras' pictures on their way to operators, and orders on their way back."""
