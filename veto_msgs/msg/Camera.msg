# A robot's camera. Latched on /veto/cameras.
string robot
float32[3] position  # in base_link
float32 yaw
float32 field_of_view  # across, rad
float32 baseline  # of a stereo pair, m; otherwise 0
float32[2] pan_range  # both 0 where it cannot turn
float32[2] tilt_range
