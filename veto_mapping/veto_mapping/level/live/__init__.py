"""The level of a map that is still being made, as tiles that are rebuilt where it changes."""
