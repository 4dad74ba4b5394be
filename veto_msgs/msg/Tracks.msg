# What a robot sees moving, on /veto/tracks. It is sent with each scan while anything moves, and
# empty for a moment afterwards.
builtin_interfaces/Time stamp
string robot
uint32[] ids  # a track keeps its id for as long as this robot follows it
float32[] rows  # for each id: x, y in the map, vx, vy in m/s, and its radius in m
uint32[] people  # the ids of those that are people
