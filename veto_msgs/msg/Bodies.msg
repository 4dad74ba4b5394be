# Bodies that motion capture tracks. Lost ones are left out.
builtin_interfaces/Time stamp  # when the cameras saw them
uint32 frame
string[] names  # on /vicon/bodies, SUBJECT or SUBJECT/SEGMENT; on /veto/tracked, a person's
string[] parts  # on /veto/tracked: head, pelvis, left_hand, right_hand, left_foot or right_foot
float32[] poses  # a row for each: x, y, z and a quaternion's x, y, z, w, in the frame vicon
bool[] predicted  # it is hidden, and coasts
float64[] map_from_vicon  # a pose like those; empty until Vicon is aligned with the map
