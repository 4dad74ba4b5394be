"""A tile as bytes, which docs/protocol.md describes, and the textures that all tiles share."""

import struct
import zlib
from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from veto_common.geometry import Pose
from veto_mapping.level import textures
from veto_mapping.level.gltf import JPEG_QUALITY
from veto_mapping.level.mesh import Mesh

VERSION = 1
HEADER = struct.Struct("<BB")
COUNTS = struct.Struct("<4I")
MOVED = 1
UV_STEPS = 1024
TEXTURE_PIXELS = 512


class Layer(IntEnum):
    """In the order of the textures. A lamp has none."""

    STONE, BOARDS, CARPET, PLASTER, GRAIN, CEILING, LAMP = range(7)


class Meshes(NamedTuple):
    solids: Sequence[tuple[Layer, Mesh]]
    floors: Sequence[tuple[Layer, Mesh]]
    overhead: Sequence[tuple[Layer, Mesh]]


def texture_sheet() -> bytes:
    painters = (textures.stone_tiles, textures.boards, textures.carpet, textures.painted_wall)
    images = []
    for paint in (*painters, textures.grain, textures.ceiling_tiles):
        image = cv2.resize(paint().pixels, (TEXTURE_PIXELS, TEXTURE_PIXELS))
        images.append(np.dstack([image] * 3) if image.ndim == 2 else image[..., ::-1])
    quality = (cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY)
    return cv2.imencode(".jpg", np.vstack(images), quality)[1].tobytes()


def pack_body(corner: Pose, meshes: Meshes, planes: NDArray[np.uint8]) -> bytes:
    """`planes` are square images: floor light, upper light, explored, and solid."""
    columns: list[list[NDArray[np.generic]]] = [[] for _ in range(5)]
    count, index_counts = 0, []
    for group in meshes:
        index_counts.append(0)
        for layer, mesh in group:
            if not mesh:
                continue
            part = mesh.vertices()
            layers = np.full(len(part.uv), layer)
            arrays = (
                np.rint((part.positions - (corner.x, corner.y, 0)) * 1000).astype("<i2"),
                np.rint((part.uv - np.floor(part.uv[0])) * UV_STEPS).astype("<i2"),
                np.column_stack((np.rint(part.normals * 127), layers)).astype(np.int8),
                np.rint(np.sqrt(part.colours.clip(0, 1)) * 255).astype(np.uint8),
                part.triangles.ravel() + count,
            )
            for column, array in zip(columns, arrays, strict=True):
                column.append(array)
            count += len(layers)
            index_counts[-1] += part.triangles.size
    *attributes, indices = map(np.concatenate, columns)
    # Differences between neighbours compress several times better than the values.
    index_steps = np.diff(indices, prepend=0).astype("<i4")
    pixel_steps = np.diff(planes.ravel(), prepend=np.uint8(0))
    arrays_in_order = (index_steps, *attributes, pixel_steps)
    return COUNTS.pack(count, *index_counts) + b"".join(a.tobytes() for a in arrays_in_order)


def seal(body: bytes, moved: bool) -> bytes:
    """With `moved`, the walls are not new, wherever they now stand."""
    return HEADER.pack(VERSION, MOVED * moved) + zlib.compress(body, 4)
