# An operator. Each pose is x, y, z and a quaternion's x, y, z, w in the map, or empty.
string operator_id
string name
string role
bool in_vr
float32 scale  # 1 at life size, and more over the table-top model
float32[] head
float32[] left_hand
float32[] right_hand
float32[] pointer  # x, y, z of its start and of its end
uint8[] fingers  # how each hand is held
