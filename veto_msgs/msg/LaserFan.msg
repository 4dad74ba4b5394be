# One laser scan, flattened into the robot's base_link frame.
uint16 INVALID=0
uint16 NO_RETURN=65535

float32 x  # where the beams start, m
float32 y
float32 z
float32 first_angle  # rad
float32 step  # rad from one beam to the next; negative for a laser that is upside down
uint16[] ranges_mm
