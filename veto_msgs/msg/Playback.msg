# Where a replay stands. Repeated on /veto/playback.
string name
float64 position  # s from the bag's start
float64 duration
float64 speed
bool paused
bool growing  # more of the bag is still to come
uint32 jumps  # goes up with each seek
