# The blocks that have changed: of the cameras' mesh on /veto/surfaces, and of the pictures on
# walls and floor on /veto/pictures. It is empty as a heartbeat.
uint32 epoch  # with a new one, every earlier block is gone
uint32 sequence  # from 0 in each epoch; whoever misses one asks on the topic for requests
float32 voxel  # m
uint8[] blocks  # docs/reference/protocol.md gives the formats
