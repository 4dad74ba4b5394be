"""The blocks of the cameras' mesh and of their pictures, as they travel.

docs/reference/protocol.md gives the formats. In both, a block that is only its head is gone.
"""

import struct
from collections.abc import Iterator

from veto_common.geometry import Floats

Block = tuple[int, int, int]

HEAD = struct.Struct("<iiiHH")
"""The block's x, y and z, and its counts of vertices and of quads."""
VERTEX_BYTES, QUAD_BYTES = 6, 8
PICTURE_HEAD = struct.Struct("<iiiI")
"""The x and y of the block that holds its middle, a number to tell it from others, and its size."""
PICTURE_SHAPE = struct.Struct("<ddffI")
PICTURE_BLOCK_M = 0.32


def split_blocks(data: bytes) -> Iterator[tuple[Block, bytes]]:
    """Each with its head. One that is cut short ends them."""
    at = 0
    while at + HEAD.size <= len(data):
        x, y, z, vertices, quads = HEAD.unpack_from(data, at)
        start = at
        at = at + HEAD.size + vertices * VERTEX_BYTES + quads * QUAD_BYTES
        if at <= len(data):
            yield (x, y, z), data[start:at]


def split_pictures(data: bytes) -> Iterator[tuple[Block, bytes]]:
    at = 0
    while at + PICTURE_HEAD.size <= len(data):
        x, y, number, size = PICTURE_HEAD.unpack_from(data, at)
        start, at = at, at + PICTURE_HEAD.size + size
        if at <= len(data):
            yield (x, y, number), data[start:at]


def packed_picture(block: Block, points: Floats, low: float, high: float, webp: bytes) -> bytes:
    offsets: bytes = (points - points[0]).astype("<f4").tobytes()
    body = PICTURE_SHAPE.pack(*points[0], low, high, len(points)) + offsets + webp
    return PICTURE_HEAD.pack(*block, len(body)) + body


def gone(block: Block) -> bytes:
    return HEAD.pack(*block, 0, 0)
