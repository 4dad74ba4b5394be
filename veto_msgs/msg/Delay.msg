# A measured delay, on /veto/delays.
string ROUND_TRIP=round_trip  # from a viewer node to an operator and back
string COMMAND_AGE=command_age  # from a robot's state to the command that answers it

string kind
string subject  # the operator's id, or the robot's name
float32 seconds
