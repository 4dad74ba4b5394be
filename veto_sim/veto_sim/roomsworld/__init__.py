"""RoomsWorld: rooms, doors and blocks, and the agents that work in them."""
