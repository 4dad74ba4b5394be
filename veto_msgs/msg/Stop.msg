# Latches or resets the stop. Robots read /veto/stop themselves, so it works without the relay.
string robot  # empty for every robot; a reset must name one
bool reset
string by
