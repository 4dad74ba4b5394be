"""What a bag that VETO recorded holds."""

from typing import NamedTuple

LIBRARY = "veto bag "
FORMAT_VERSION = 3
"""Of the topics and their meaning. It follows LIBRARY in the file's header."""
SECOND = 10**9


class Channel(NamedTuple):
    topic: str
    type: str
    """Such as sensor_msgs/msg/LaserScan."""
    definition: str = ""
    is_latched: bool = False
    is_reliable: bool = True


class Entry(NamedTuple):
    time: int
    """Nanoseconds since 1970."""
    channel: Channel
    data: bytes
    """CDR."""
