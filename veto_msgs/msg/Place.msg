# A named pose in the map.
string kind  # goal, home or dock; in Rooms, the kind of room
string name
float64 x
float64 y
float64 yaw  # NaN where any heading will do
