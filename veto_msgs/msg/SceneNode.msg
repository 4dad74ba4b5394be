# A node of the scene. Its pose and scale are relative to its parent's.
string id
string parent  # empty for the map
string kind  # group, object, hazard, keep_out or goal
string name
float64 x
float64 y
float64 z
float64 yaw
float64 scale 1.0
string asset  # of an object
float64[] points  # of a zone: rows of x, y in the node's own frame
