"""A map prepared for fitting scans to it and for searching it."""

import math

import cv2
import numpy as np
from numpy.typing import NDArray

from veto_common.geometry import Pose
from veto_mapping.localization import faces
from veto_mapping.maps import raster
from veto_mapping.maps.building import Grid, Mask
from veto_mapping.matching.search import Pyramid

FINEST_CELL_M = 0.025
MARGIN_M = 1.0
OUTSKIRTS_M = 5.0
"""Floor further than this beyond all obstacles is left out. Some maps call all outdoors free."""
NEIGHBOURHOOD_M = 0.1
SMALLEST_WALL_M = 0.6
"""Smaller things, such as chairs and the traces of people, may well be gone by now."""
SEARCH_CELL_M = 0.12
"""At most: whole cells are merged."""
MAX_SEARCH_CELLS = 8_000_000
TILE_CELLS = 64
"""The map is searched a square of this many search cells at a time."""


class SurfaceMap:
    def __init__(self, grid: Grid) -> None:
        """`grid` has at least one occupied cell."""
        margin = max(MARGIN_M, 12 * grid.resolution)
        grid = grid.around(grid.occupied, OUTSKIRTS_M)
        grid = grid.around(grid.cells >= 0, margin).coarsened(FINEST_CELL_M)
        self.resolution, self.origin = grid.resolution, grid.origin
        self.cells = np.ascontiguousarray(grid.cells)
        occupied = grid.occupied
        outline = _outline(occupied)
        _, labels = cv2.distanceTransformWithLabels(
            raster.as_image(~outline), cv2.DIST_L2, 5, labelType=cv2.DIST_LABEL_PIXEL
        )
        # Labels count the outline's cells from 1 in row order, as cells_of lists them.
        self.nearest = np.asarray(labels, dtype=np.int32) - 1
        """For each cell, the row of `faces` that is nearest."""
        rows, columns = raster.cells_of(outline)
        blurred = cv2.GaussianBlur(raster.as_image(occupied) * np.uint8(255), (5, 5), 1.0)
        self.faces = faces.describe(
            self.cells,
            np.column_stack((columns, rows)),
            np.asarray(cv2.Scharr(blurred, cv2.CV_16S, 1, 0), dtype=np.int16),
            np.asarray(cv2.Scharr(blurred, cv2.CV_16S, 0, 1), dtype=np.int16),
            max(2, round(NEIGHBOURHOOD_M / grid.resolution)),
        )
        self.clearance = _clearance(occupied, SMALLEST_WALL_M / grid.resolution)
        """From each cell to the nearest wall, in whole cells up to 255."""

        least = grid.resolution * math.ceil(math.sqrt(grid.cells.size / MAX_SEARCH_CELLS))
        coarse = grid.coarsened(max(SEARCH_CELL_M, least))
        floor = raster.grown(coarse.free, 2) if coarse.free.any() else ~coarse.occupied
        self.pyramid = Pyramid(_outline(coarse.occupied), coarse.resolution, coarse.origin, floor)
        self.tiles = _tiles(coarse, floor)
        """The centres of squares that cover the floor."""
        self.tile_reach_m = (TILE_CELLS / 2 - 1.01) * coarse.resolution


def _outline(occupied: Mask) -> Mask:
    """No beam ends deep inside a solid."""
    return occupied & raster.grown(~occupied, 1)


def _clearance(occupied: Mask, smallest: float) -> NDArray[np.uint8]:
    _, labels, stats, _ = cv2.connectedComponentsWithStats(raster.as_image(occupied))
    is_wall = np.hypot(stats[:, cv2.CC_STAT_WIDTH], stats[:, cv2.CC_STAT_HEIGHT]) >= smallest
    is_wall[0] = False
    walls = is_wall[np.asarray(labels, dtype=np.int32)]
    distances = cv2.distanceTransform(raster.as_image(~walls), cv2.DIST_L2, 3)
    return np.asarray(np.minimum(distances, 254) + 0.1, dtype=np.uint8)


def _tiles(grid: Grid, floor: Mask) -> list[Pose]:
    side = TILE_CELLS - 1
    height, width = floor.shape
    return [
        grid.origin.compose(
            Pose((column + side / 2) * grid.resolution, (row + side / 2) * grid.resolution)
        )
        for row in range(0, height, side)
        for column in range(0, width, side)
        if floor[row : row + side, column : column + side].any()
    ]
