"""Map formats, level generation and localisation."""
