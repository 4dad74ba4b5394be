"""Reads tiles as docs/reference/protocol.md describes them, sharing no code with their writer."""

import struct
import zlib
from typing import NamedTuple

import numpy as np

TILE_M = 6.4
STONE, BOARDS, CARPET, PLASTER, GRAIN, CEILING, LAMP = range(7)


class ReadTile(NamedTuple):
    moved: bool
    triangles: np.ndarray
    """(N, 3, 3) in the map."""
    layers: np.ndarray
    colours: np.ndarray
    explored: np.ndarray
    """64 x 64, from 0 to 1."""


def read_tile(key, data):
    assert data[0] == 1
    body = zlib.decompress(data[2:])
    vertices, *index_counts = struct.unpack_from("<4I", body)
    offset, arrays = 16, []
    for dtype, shape in (
        ("<i4", (sum(index_counts),)),
        ("<i2", (vertices, 3)),
        ("<i2", (vertices, 2)),
        ("i1", (vertices, 4)),
        ("u1", (vertices, 3)),
        ("u1", (4, 72, 72)),
    ):
        arrays.append(np.frombuffer(body, dtype, int(np.prod(shape)), offset).reshape(shape))
        offset += arrays[-1].nbytes
    assert offset == len(body)
    steps, positions, _, normals, colours, planes = arrays
    faces = steps.cumsum().reshape(-1, 3)
    points = positions / 1000 + (key[0] * TILE_M, key[1] * TILE_M, 0)
    explored = planes.cumsum(dtype=np.uint8).reshape(4, 72, 72)[2, 4:-4, 4:-4] / 255
    first = faces[:, 0]
    return ReadTile(bool(data[1] & 1), points[faces], normals[first, 3], colours[first], explored)


def read_tiles(level):
    return {key: read_tile(key, tile.data) for key, tile in level.tiles.items()}


def solids_of(level):
    """As the nodes that level_checks measures."""
    tiles = read_tiles(level).values()
    return {
        name: np.vstack([tile.triangles[tile.layers == layer] for tile in tiles])
        for name, layer in (("walls", PLASTER), ("obstacles", GRAIN))
    }


def explored_at(level, x, y):
    (column, across), (row, up) = divmod(x, TILE_M), divmod(y, TILE_M)
    tile = read_tiles(level).get((int(column), int(row)))
    return tile.explored[int(up * 10), int(across * 10)] if tile else 0.0


def build_due(level, now, robot=(0.0, 0.0)):
    """The tiles that changed, in the order of building."""
    level.review(now)
    built = []
    while level.backlog(now):
        built.append(level.build_next(np.array([robot]), now))
    return [tile for tile in built if tile]


def settle(level, now=0.0):
    """Lets all that was put off happen."""
    return [tile for later in range(0, 20, 2) for tile in build_due(level, now + later)]
