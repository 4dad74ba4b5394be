"""Emulated lasers and pan-tilt units, and the ports that they are reached through."""
