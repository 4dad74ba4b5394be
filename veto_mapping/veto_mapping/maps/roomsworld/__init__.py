"""RoomsWorld's config files: their grammar, and the world that one describes."""
