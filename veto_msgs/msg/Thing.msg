# A movable object of a RoomsWorld.
int32 id
string name  # of its prototype
float64 x  # its centre in the map; where it was picked up, while it is carried
float64 y
float64 length  # along x
float64 width
string carrier  # the robot that has it, or empty
string[] keys  # its free properties
string[] values
