"""The robots' cameras, rendered from the world in a process of their own."""
