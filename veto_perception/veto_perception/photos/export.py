"""The pictures as parts of a level's glTF."""

import itertools
import math
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from veto_common.geometry import Floats
from veto_mapping.level.generate import Level
from veto_mapping.level.gltf import Material, Part, Texture
from veto_mapping.level.mesh import Mesh, at_height, upright
from veto_mapping.maps.building import Grid
from veto_perception.photos.album import Album
from veto_perception.photos.painter import Painter
from veto_perception.photos.patches import TEXELS, Building, Patch
from veto_perception.photos.studio import Studio

SHEET = 8
"""Patches a side of one texture."""
OFF_WALL_M, OFF_FLOOR_M = 0.01, 0.016
"""So that they do not flicker through the level."""


def painted(folder: Path, level: Level, grid: Grid) -> Studio:
    """With all the photos that are kept in that folder."""
    studio = Studio(Album(folder), Building(level.wall_shapes, grid))
    while studio.backlog:
        studio.work()
    return studio


def picture_parts(painter: Painter) -> Iterator[Part]:
    patches = sorted(painter.canvases, key=lambda patch: patch.block)
    for first in range(0, len(patches), SHEET**2):
        own = patches[first : first + SHEET**2]
        side = math.ceil(math.sqrt(len(own)))
        sheet, mesh = np.zeros((side, TEXELS, side, TEXELS, 4), np.uint8), Mesh()
        for patch, (row, column) in zip(
            own, itertools.product(range(side), repeat=2), strict=False
        ):
            sheet[row, :, column] = painter.pixels_of(patch)[..., (2, 1, 0, 3)]
            faces, uv = _faces_of(patch)
            inset = uv * (1 - 1 / TEXELS) + 0.5 / TEXELS
            mesh.add(faces, uv=(inset + np.array([column, row])) / side)
        texture = Texture(sheet.reshape(side * TEXELS, -1, 4), (False, False))
        yield Part("pictures", Material("pictures", texture, is_unlit=True), mesh.vertices())


def _faces_of(patch: Patch) -> tuple[Floats, Floats]:
    points = np.array(patch.points)
    if patch.is_floor:
        uv = np.array([[(0.0, 1.0), (1, 1), (1, 0), (0, 0)]])
        corners = points[0] + (uv * (1, -1) + (0, 1)) * (points[1] - points[0])
        return at_height(corners, OFF_FLOOR_M), uv
    steps = np.diff(points, axis=0)
    lengths = np.hypot(*steps.T)
    outwards = steps[:, ::-1] * (1, -1) / lengths[:, None] * OFF_WALL_M
    edges = np.stack((points[:-1], points[1:]), axis=1) + outwards[:, None]
    along = np.append(0, np.cumsum(lengths)) / lengths.sum()
    across = np.column_stack((along[:-1], along[1:], along[1:], along[:-1]))
    down = np.broadcast_to((1.0, 1.0, 0.0, 0.0), across.shape)
    return upright(edges, patch.low, patch.high), np.dstack((across, down))
