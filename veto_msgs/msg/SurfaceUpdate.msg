# The blocks of the cameras' mesh that have changed. On /veto/surfaces, and empty as a heartbeat.
uint32 epoch  # with a new one, every earlier block is gone
uint32 sequence  # from 0 in each epoch; whoever misses one asks on /veto/surface_requests
float32 voxel  # m
uint8[] blocks  # docs/reference/protocol.md gives the format
