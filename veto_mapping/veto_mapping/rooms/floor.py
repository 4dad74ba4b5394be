"""The floor of a map as it would be with nothing standing on it."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from veto_common.geometry import Floats
from veto_mapping.maps import raster
from veto_mapping.maps.building import Grid, Mask
from veto_mapping.maps.indoors import enclosed

DRAWN_ON_WHITE = 0.25
"""A map with this share of its edge free does not tell the outside from the floor."""
CRACK_M = 0.1
"""Gaps up to this wide between obstacles are flaws of the map."""
SLIT_M = 0.28
"""Floor that stays this narrow without furniture is the inside of a wall, or one stray ray."""
WALL_PIECE_M = 0.7
WALL_PIECE_ASPECT = 1.5
WALL_PIECE_THICKNESS_M = 0.7
MAX_WALL_THICKNESS_M = 0.9
THICK_WALL_ASPECT = 5.0
FURNITURE_M = 1.6
FURNITURE_SOLIDITY = 0.6
"""The share of its convex hull that a thing fills; the corner of two walls fills less."""
TABLE_M2 = 25.0
TABLE_SOLIDITY = 0.88
"""A large thing that is more ragged may be a wall with furniture against it."""


@dataclass(frozen=True, eq=False)
class Floor:
    """Points are (column, row) times `cell`, so lengths are in metres."""

    mask: Mask
    """False all along its edge."""
    seen: Mask
    """The cells at an obstacle that was seen, as opposed to the edge of the unexplored."""
    cell: float

    def cells(self, points: Floats) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        """The rows and columns under (..., 2) points; the edge's for those beyond it."""
        height, width = self.mask.shape
        nearest = (points / self.cell + 0.5).astype(np.intp)
        return nearest[..., 1].clip(0, height - 1), nearest[..., 0].clip(0, width - 1)


def indoor_cells(grid: Grid) -> Mask:
    """The free cells, less the outside of a plan that is drawn on white."""
    free = grid.free
    edge = np.concatenate((free[0], free[-1], free[:, 0], free[:, -1]))
    if edge.mean() < DRAWN_ON_WHITE:
        return free
    labels, _ = raster.regions(free)
    return free & (~np.isin(labels, raster.on_border(labels)) | enclosed(grid))


def bare_floor(grid: Grid) -> Floor:
    """`grid` has a margin that is not free."""
    cell = grid.resolution
    seen = raster.grown(grid.occupied, 2.9)
    floor = _wider_than(grid.free, CRACK_M / cell)
    image = raster.as_image(floor)
    outlines, tree = cv2.findContours(image, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    for index, outline in enumerate(outlines):
        if tree[0, index, 3] >= 0 and _is_furniture(outline, cell):
            cv2.fillPoly(image, [outline], (1,))
    floor = _wider_than(floor, SLIT_M / cell)
    floor[[0, -1]] = floor[:, [0, -1]] = False
    return Floor(floor, seen, cell)


def _is_furniture(outline: "cv2.typing.MatLike", cell: float) -> bool:
    """Judges a thing that stands free by the floor cells around it."""
    width, length = sorted((side - 1) * cell for side in cv2.minAreaRect(outline)[1])
    if length < WALL_PIECE_M:
        return True
    aspect = WALL_PIECE_ASPECT if width <= WALL_PIECE_THICKNESS_M else THICK_WALL_ASPECT
    if width <= MAX_WALL_THICKNESS_M and length >= aspect * width:
        return False
    solidity = cv2.contourArea(outline) / cv2.contourArea(cv2.convexHull(outline))
    if length < FURNITURE_M:
        return solidity > FURNITURE_SOLIDITY
    return solidity > TABLE_SOLIDITY and width * length <= TABLE_M2


def _wider_than(mask: Mask, cells: float) -> Mask:
    side = max(1, round(cells)) + 1
    square = np.ones((side, side), dtype=np.uint8)
    cores = cv2.erode(raster.as_image(mask), square)
    # A square with an even side has no middle, so the way back needs the opposite anchor.
    wide = np.asarray(cv2.dilate(cores, square, anchor=((side - 1) // 2,) * 2)) > 0
    # Outlines would pass between cells that touch by a corner, and take a thin wall for specks.
    steps = wide[:, :-1] != wide[:, 1:]
    rows, columns = raster.cells_of(steps[:-1] & steps[1:] & (wide[:-1, :-1] != wide[1:, :-1]))
    wide[rows, columns] = wide[rows, columns + 1] = False
    return wide
