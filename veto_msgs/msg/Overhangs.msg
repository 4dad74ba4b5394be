# What the cameras have seen near a robot, between the floor and its top. On /veto/overhangs.
string robot
float32[] points  # rows of x, y, z in the map: surfaces that the map does not explain
float32[] walls  # rows of x, y: the map's own, for when the laser has failed
bool sees  # its own camera gives depth just now
bool looks_ahead
