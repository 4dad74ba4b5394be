# A node of the scene. Its pose and scale are relative to its parent's.
string id
string parent  # empty for the map
string kind  # docs/reference/scene.md lists the kinds
string name
float64 x
float64 y
float64 z
float64 yaw
float64 scale 1.0
string asset  # of an object
float64[] points  # of a zone or a correction: rows of x, y in the node's own frame
string status  # of an object that the cameras have recognised: seen, or confirmed by an operator
float64[] size  # of such an object: its depth, width and height as measured, in place of its asset's
