# One square of a live level. docs/reference/protocol.md gives the format of its data.
int32 column
int32 row
uint32 digest  # of the data; never 0
uint8[] data
