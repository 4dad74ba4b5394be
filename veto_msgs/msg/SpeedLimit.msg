# Asks a robot's gate to keep under a speed, on /veto/speed_limits. It can never raise one.
string robot
string source  # each source's newest limit counts, and of those the lowest
float32 linear  # m/s
float32 seconds  # for how long, up to a minute; 0 lifts it
string reason  # a sentence for the driver
