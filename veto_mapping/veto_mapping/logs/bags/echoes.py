"""A MultiEchoLaserScan as the LaserScan of its first echoes.

rosbags would make an object of every beam, which takes longer than mapping it.
"""

import math
import struct

NO_ECHO = struct.pack("<f", math.nan)
SETTINGS_BYTES = 28


def first_echoes(data: bytes, encoding: str) -> bytes:
    """The bytes of one message to those of the other. Raises struct.error on damage."""
    if encoding == "cdr" and data[:2] != b"\0\1":
        raise struct.error("not little-endian")
    # Either encoding has twelve bytes before the frame's name, but CDR aligns what follows.
    end = 16 + struct.unpack_from("<I", data, 12)[0]
    end += (-end % 4 if encoding == "cdr" else 0) + SETTINGS_BYTES + 4
    parts, start = [data[:end]], end
    for _ in range(struct.unpack_from("<I", data, end - 4)[0]):
        (echoes,) = struct.unpack_from("<I", data, start)
        parts.append(data[start + 4 : start + 8] if echoes else NO_ECHO)
        start += 4 + 4 * echoes
    no_intensities = bytes(4)
    return b"".join(parts) + no_intensities
