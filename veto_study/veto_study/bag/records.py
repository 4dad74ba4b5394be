"""What a bag holds, and the MCAP records that hold it."""

import struct
import sys
from typing import NamedTuple

if sys.version_info >= (3, 14):
    from compression import zstd as zstd
else:
    from backports import zstd as zstd

MAGIC = b"\x89MCAP0\r\n"
LIBRARY = "veto bag "
FORMAT_VERSION = 1
"""Of the topics and their meaning. It follows LIBRARY in the file's header."""
HEADER, FOOTER, SCHEMA, CHANNEL, MESSAGE, CHUNK, MESSAGE_INDEX, CHUNK_INDEX = range(1, 9)
STATISTICS, DATA_END, SKIPPED = 0x0B, 0x0F, 0x80
RECORD = struct.Struct("<BQ")
MESSAGE_HEAD = struct.Struct("<BQHIQQ")
"""Opcode, length, channel, sequence, log time and publish time."""
CHUNK_HEAD = struct.Struct("<QQQI8sQ")
"""First and last time, unpacked size, checksum, the compression's name and packed size."""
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


def record(opcode: int, *parts: bytes) -> bytes:
    return b"".join((RECORD.pack(opcode, sum(map(len, parts))), *parts))


def sized(*parts: bytes) -> bytes:
    """A string, an array or a map."""
    return b"".join((struct.pack("<I", sum(map(len, parts))), *parts))


def text_at(body: bytes, start: int) -> tuple[str, int]:
    """A string, and where it ends."""
    end = start + 4 + struct.unpack_from("<I", body, start)[0]
    return body[start + 4 : end].decode(errors="replace"), end
