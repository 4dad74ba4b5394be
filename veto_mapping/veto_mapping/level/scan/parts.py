"""An aligned scan as parts of a level, within a headset's budget."""

import math
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import shapely
from numpy.typing import NDArray
from scipy.spatial import KDTree
from shapely.geometry.base import BaseGeometry

from veto_common.errors import InputError, VetoError
from veto_common.geometry import Floats, Pose
from veto_common.places import Place
from veto_mapping.level import outlines
from veto_mapping.level.gltf import Material, Part, Scan, Texture
from veto_mapping.level.mesh import Vertices
from veto_mapping.level.scan.align import Y_UP, Z_UP, align
from veto_mapping.level.scan.read import Piece, read_scan, samples_of
from veto_mapping.maps import raster
from veto_mapping.maps.building import Grid

MAX_TRIANGLES = 60_000
MAX_TEXTURES, MAX_TEXELS = 2, 4096**2
SAMPLES = 400_000
FINEST_M, GROWTH = 0.02, 1.25
FLOOR_M, LIFT_M = 0.06, 0.008
"""What is this near to the floor is laid just over the generated one, under the page's marks."""
OVERHEAD_M = 2.2
"""What is higher is hidden from above, so that one can look into the rooms."""
COVER_CELL_M, BRIDGED_M, BEYOND_M = 0.1, 0.5, 0.2
NEIGHBOURS = 12


def load_scan(path: Path, grid: Grid, near: Place | None = None) -> Scan:
    pieces = read_scan(path)
    points, colours = samples_of(pieces, SAMPLES)
    try:
        ups = [Y_UP] if path.suffix.lower() in (".glb", ".gltf") else [Z_UP, Y_UP]
        fit, _, matrix = align(points, grid, ups, near)
    except VetoError as error:
        raise InputError(path, str(error)) from None
    cloud = Piece(points, np.empty((0, 3), np.intp), colours).moved(matrix)
    meshes = [each.moved(matrix) for each in pieces if len(each.triangles)]
    shown = _within_budget(meshes) if meshes else [_as_tiles(cloud)]
    parts = [part for piece in shown for part in _parts_of(piece)]
    return Scan(parts, _cover_of(cloud.points, grid), fit)


def _within_budget(meshes: list[Piece]) -> list[Piece]:
    """A light mesh keeps its textures. Of a heavy one, only the colours at its corners remain."""
    textured = [each for each in meshes if each.texture is not None]
    is_light = sum(len(each.triangles) for each in meshes) <= MAX_TRIANGLES
    if is_light and 0 < len(textured) <= MAX_TEXTURES:
        plain = [each for each in meshes if each.texture is None]
        shrunk = [_shrunk(each, MAX_TEXELS // len(textured)) for each in textured]
        return [*shrunk, _joined(plain)] if plain else shrunk
    whole = coarse = _joined(meshes)
    cell = FINEST_M
    while len(coarse.triangles) > MAX_TRIANGLES:
        coarse = _clustered(whole, cell)
        cell *= max(math.sqrt(len(coarse.triangles) / MAX_TRIANGLES), 1.08)
    return [coarse]


def _shrunk(piece: Piece, texels: int) -> Piece:
    assert piece.texture is not None
    height, width = piece.texture.shape[:2]
    scale = min(1.0, math.sqrt(texels / (height * width)), 4096 / max(height, width))
    size = max(1, int(width * scale)), max(1, int(height * scale))
    texture = cv2.resize(piece.texture, size, interpolation=cv2.INTER_AREA)
    return replace(piece, texture=np.asarray(texture, np.uint8))


def _joined(pieces: list[Piece]) -> Piece:
    firsts = np.cumsum([0, *(len(each.points) for each in pieces)])
    return Piece(
        np.vstack([each.points for each in pieces]),
        np.vstack([each.triangles + first for each, first in zip(pieces, firsts, strict=False)]),
        np.vstack([each.colours for each in pieces]),
    )


def _clustered(piece: Piece, cell: float) -> Piece:
    """The points in each cube become one."""
    cubes = np.floor((piece.points - piece.points.min(axis=0)) / cell).clip(0, 2**20).astype(int)
    _, owners, counts = np.unique(cubes @ (1, 2**21, 2**42), False, True, True)

    def means(rows: Floats | NDArray[np.uint8]) -> Floats:
        return np.column_stack([np.bincount(owners, column) / counts for column in rows.T])

    triangles = owners[piece.triangles]
    triangles = triangles[(triangles != np.roll(triangles, 1, axis=1)).all(axis=1)]
    firsts = np.unique(np.sort(triangles, axis=1) @ (1, 2**21, 2**42), return_index=True)[1]
    return Piece(means(piece.points), triangles[firsts], means(piece.colours).astype(np.uint8))


def _as_tiles(cloud: Piece) -> Piece:
    """A small square for each point, which lies along its neighbours."""
    cell = FINEST_M
    while len((thinned := _clustered(cloud, cell)).points) > MAX_TRIANGLES // 2:
        cell *= GROWTH
    points = thinned.points
    gaps, nearest = KDTree(points).query(points, min(NEIGHBOURS, len(points)))
    around = points[nearest] - points[nearest].mean(axis=1, keepdims=True)
    normals = np.linalg.eigh(around.transpose(0, 2, 1) @ around)[1][..., 0]
    across = np.cross(normals, np.where(np.abs(normals[:, 2:]) < 0.7, (0, 0, 1), (1, 0, 0)))
    across /= np.linalg.norm(across, axis=1, keepdims=True)
    half = 0.7 * np.clip(gaps[:, 2], cell, 3 * cell)[:, None]
    along, across = np.cross(normals, across) * half, across * half
    signs = (-1, -1), (1, -1), (1, 1), (-1, 1)
    corners = np.stack([points + a * across + b * along for a, b in signs], axis=1).reshape(-1, 3)
    triangles = np.arange(len(corners)).reshape(-1, 4)[:, (0, 1, 2, 0, 2, 3)]
    return Piece(corners, triangles.reshape(-1, 3), thinned.colours.repeat(4, axis=0))


def _parts_of(piece: Piece) -> list[Part]:
    points = piece.points.copy()
    points[points[:, 2] < FLOOR_M, 2] = LIFT_M
    texture = None if piece.texture is None else Texture(piece.texture)
    # A scan has the building's own light in it.
    material = Material("scan", texture, is_unlit=True, is_two_sided=True)
    colours = np.ones_like(points) if texture else (piece.colours / 255) ** 2.2
    uv = points[:, :2] if piece.uv is None else piece.uv
    is_overhead = points[piece.triangles, 2].min(axis=1) > OVERHEAD_M
    parts = []
    for node, chosen in (("scan", ~is_overhead), ("ceiling", is_overhead)):
        used, triangles = np.unique(piece.triangles[chosen], return_inverse=True)
        if len(used):
            up = np.broadcast_to((0.0, 0.0, 1.0), (len(used), 3))
            vertices = Vertices(points[used], up, colours[used], uv[used], triangles.reshape(-1, 3))
            parts.append(Part(node, material, vertices))
    return parts


def _cover_of(points: Floats, grid: Grid) -> BaseGeometry:
    left, bottom, right, top = grid.bounds
    origin = Pose(left - 2, bottom - 2)
    cell = max(COVER_CELL_M, math.sqrt((right - left) * (top - bottom)) / 2000)
    height, width = (int((side + 4) / cell) for side in (top - bottom, right - left))
    columns, rows = ((points[:, :2] - origin[:2]) / cell).T
    counts = np.histogram2d(rows, columns, (height, width), ((0, height), (0, width)))[0]
    # Closed, to bridge holes, and then opened, to leave out strays.
    covered = ~raster.grown(~raster.grown(counts > 0, BRIDGED_M / cell), 2 * BRIDGED_M / cell)
    covered = raster.grown(covered, (BRIDGED_M + BEYOND_M) / cell)
    shapes = outlines.trace(covered, lambda ring: outlines.simplify(ring, 1.0))
    return shapely.transform(shapely.union_all(shapes), lambda ring: origin.apply(ring * cell))
