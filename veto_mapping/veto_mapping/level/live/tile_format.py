"""A tile as bytes (see docs/reference/protocol.md), and the textures that all tiles share."""

import struct
import zlib
from collections.abc import Mapping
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


class Piece(NamedTuple):
    """A mesh in the numbers that are sent."""

    indices: NDArray[np.int32]
    positions: NDArray[np.int16]
    uv: NDArray[np.int16]
    facings: NDArray[np.int8]
    colours: NDArray[np.uint8]


def texture_sheet() -> bytes:
    painters = (textures.stone_tiles, textures.boards, textures.carpet, textures.painted_wall)
    images = []
    for paint in (*painters, textures.grain, textures.ceiling_tiles):
        image = cv2.resize(paint().pixels, (TEXTURE_PIXELS, TEXTURE_PIXELS))
        images.append(np.dstack([image] * 3) if image.ndim == 2 else image[..., ::-1])
    quality = (cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY)
    return cv2.imencode(".jpg", np.vstack(images), quality)[1].tobytes()


def pieces_of(corner: Pose, meshes: Mapping[Layer, Mesh]) -> list[Piece]:
    pieces = []
    for layer, mesh in meshes.items():
        if mesh:
            part = mesh.vertices()
            layers = np.full(len(part.uv), layer)
            piece = Piece(
                part.triangles.ravel().astype(np.int32),
                np.rint((part.positions - (corner.x, corner.y, 0)) * 1000).astype("<i2"),
                np.rint((part.uv - np.floor(part.uv[0])) * UV_STEPS).astype("<i2"),
                np.column_stack((np.rint(part.normals * 127), layers)).astype(np.int8),
                np.rint(np.sqrt(part.colours.clip(0, 1)) * 255).astype(np.uint8),
            )
            pieces.append(piece)
    return pieces


def pack_body(
    solids: list[Piece], floors: list[Piece], overhead: list[Piece], planes: NDArray[np.uint8]
) -> bytes:
    """`planes` are square images: floor light, upper light, explored, and solid."""
    pieces = solids + floors + overhead
    firsts = np.cumsum([0, *(len(piece.uv) for piece in pieces)])
    indices = np.concatenate([p.indices + first for p, first in zip(pieces, firsts, strict=False)])
    counts = (sum(len(piece.indices) for piece in group) for group in (solids, floors, overhead))
    # Differences between neighbours compress several times better than the values.
    arrays = (
        np.diff(indices, prepend=0).astype("<i4"),
        *(np.concatenate(column) for column in list(zip(*pieces, strict=True))[1:]),
        np.diff(planes.ravel(), prepend=np.uint8(0)),
    )
    return COUNTS.pack(firsts[-1], *counts) + b"".join(array.tobytes() for array in arrays)


def seal(body: bytes, moved: bool) -> bytes:
    """With `moved`, the walls are not new, wherever they now stand."""
    return HEADER.pack(VERSION, MOVED * moved) + zlib.compress(body, 4)
