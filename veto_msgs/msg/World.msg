# The places and zones of the map. Latched on /veto/world.
string name
float64[4] bounds  # xmin, ymin, xmax, ymax
Place[] places
Zone[] zones
bool live  # the map is being made, and the level comes as tiles
