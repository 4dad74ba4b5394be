# All that changes in a RoomsWorld. Latched on /veto/house. Doors and rooms go by their area's id.
int32[] closed
int32[] locked
int32[] dark
string[] headlights  # the robots that have theirs on
Thing[] things
uint32 stored  # of the blocks, those that lie in the storage room
uint32 blocks
