# A message for RoomsWorld agents, on /veto/radio.
string sender
string destination  # a robot; empty for all
string[] words
