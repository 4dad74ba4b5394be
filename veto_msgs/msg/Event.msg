# Something that happened in an experiment, on /veto/events. Any node may publish one.
string kind  # start, pause, resume, end, collision, hazard, symbol, blackout, or your own
string text  # for people
string robot  # empty when it concerns none
string data  # JSON, for programs; may be empty
