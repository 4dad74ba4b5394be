"""ARCOS, the protocol of the robots' firmware. Bytes in, events out; no I/O and no clock."""
