# The whole of a replay at a glance. Latched on /veto/overview.
string[] robots
float32[] trails  # rows of an index into robots, the time in s, x and y
Event[] events
float32[] event_places  # a row for each event: the time in s, x and y (NaN for nowhere)
