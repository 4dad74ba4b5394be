# The rooms found in the map. Latched on /veto/rooms.
Place[] rooms  # of kind room, corridor or hall, each at a point well inside
