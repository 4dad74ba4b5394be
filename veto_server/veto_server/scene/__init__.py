"""The scene that operators edit: a tree of named nodes, its history, and its files."""
