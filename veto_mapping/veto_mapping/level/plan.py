"""The floor plan of a level: which cells are walls and which are clutter, as polygons."""

import math
from dataclasses import dataclass
from functools import partial

import cv2
import numpy as np
import shapely
from shapely import Polygon

from veto_common.geometry import Floats
from veto_mapping.level import outlines
from veto_mapping.level.passages import keep_open, narrow_passages
from veto_mapping.maps import raster
from veto_mapping.maps.building import UNKNOWN, Grid, Mask

FINEST_CELL_M = 0.025
COARSEST_CELL_M = 0.05
MAX_WORKING_CELLS = 16_000_000
MARGIN_M = 1.0

CRACK_M = 0.05
"""Gaps up to twice this wide between occupied cells are noise."""
THIN_M = 0.1
PADDING_M = 0.04
"""Added to each side of a thin wall."""
BACKING_M = 0.12
"""Added to a wall on the side that nobody has seen."""
TOLERANCE_M = 0.06
COVER_M = 0.095
SLACK_M = 0.005

BUILDING_M = 2.6
"""Anything this long is part of the building."""
PARTITION_M = 0.95
PARTITION_ASPECT = 3.0
FRAGMENT_M = 0.45
"""Anything this long with the unexplored behind it is a piece of a wall."""
UNEXPLORED_M = 0.4
SPECK_M = 0.35
ENCLOSED_SHARE = 0.75
MAX_SOLID_M2 = 60.0


@dataclass(frozen=True, eq=False)
class Plan:
    """Polygons are in the cells of `grid`, with (0, 0) at its outer corner."""

    grid: Grid
    direction: float
    """The main direction of the walls in `grid`."""
    walls: list[Polygon]
    obstacles: list[Polygon]

    def to_map(self, points: Floats) -> Floats:
        return self.grid.origin.apply(points * self.grid.resolution)

    def in_map(self, polygons: list[Polygon]) -> list[Polygon]:
        return list(shapely.transform(np.array(polygons, dtype=object), self.to_map))


def draw_plan(source: Grid) -> Plan:
    grid = _working_grid(source)
    cell = grid.resolution
    occupied, unknown = grid.occupied, grid.cells == UNKNOWN
    body = _closed(occupied, max(1, round(CRACK_M / cell)))
    body |= _hollows(body, unknown, cell)
    is_wall = _wall_cells(body, unknown, cell)
    walls = _thickened(is_wall, unknown, cell)

    tolerance = max(TOLERANCE_M / cell, 1.1)
    direction = outlines.main_direction(walls, 2 * tolerance)
    straighten = partial(outlines.straighten, tolerance=tolerance, direction=direction)
    wall_shapes = outlines.trace(walls, straighten)
    tidy = partial(_obstacle_outline, cell=cell, direction=direction)
    obstacles = outlines.trace(body & ~walls, tidy)
    obstacles += outlines.trace(_missed(grid, wall_shapes + obstacles), tidy)

    passages, slack = narrow_passages(grid), SLACK_M / cell
    return Plan(
        grid,
        direction,
        keep_open(wall_shapes, passages, slack),
        keep_open(obstacles, passages, slack),
    )


def _working_grid(source: Grid) -> Grid:
    """The part of the map that has obstacles, in cells of a size that the thresholds suit."""
    occupied = source.occupied
    grid = source.around(occupied, MARGIN_M) if occupied.any() else source
    grid = grid.coarsened(FINEST_CELL_M)
    affordable = math.sqrt(MAX_WORKING_CELLS / grid.cells.size)
    factor = min(math.ceil(grid.resolution / COARSEST_CELL_M - 0.01), int(affordable))
    if factor <= 1:
        return grid.coarsened(min(COARSEST_CELL_M, grid.resolution * math.ceil(1 / affordable)))
    cells = grid.cells.repeat(factor, axis=0).repeat(factor, axis=1)
    return Grid(cells, grid.resolution / factor, grid.origin)


def _square(side: int) -> "cv2.typing.MatLike":
    return np.ones((side, side), dtype=np.uint8)


def _closed(mask: Mask, reach: int) -> Mask:
    closed = cv2.morphologyEx(raster.as_image(mask), cv2.MORPH_CLOSE, _square(2 * reach + 1))
    return np.asarray(closed) > 0


def _opened(mask: Mask, reach: int) -> Mask:
    opened = cv2.morphologyEx(raster.as_image(mask), cv2.MORPH_OPEN, _square(2 * reach + 1))
    return np.asarray(opened) > 0


def _widened(mask: Mask, reach: int) -> Mask:
    return np.asarray(cv2.dilate(raster.as_image(mask), _square(2 * reach + 1))) > 0


def _hollows(body: Mask, unknown: Mask, cell: float) -> Mask:
    """Unknown space that obstacles surround: the inside of a wall, a pillar or a rack."""
    unseen = unknown & ~body
    labels, areas = raster.regions(unseen)
    walled = np.bincount(labels[_widened(body, 1) & unseen], minlength=len(areas))
    rim = np.bincount(labels[_widened(~unseen, 1) & unseen], minlength=len(areas))
    solid = (walled >= ENCLOSED_SHARE * rim) & (areas <= MAX_SOLID_M2 / cell**2)
    solid[0] = solid[raster.on_border(labels)] = False
    return solid[labels]


def _wall_cells(body: Mask, unknown: Mask, cell: float) -> Mask:
    unexplored = _opened(unknown & ~body, round(UNEXPLORED_M / cell))
    backing = raster.grown(body, BACKING_M / cell) & unknown
    labels, areas = raster.regions(body | backing, diagonal=True)
    backed = np.bincount(labels[backing & unexplored], minlength=len(areas)) > 0
    rows, columns = np.nonzero(body)
    if not len(rows):
        return body
    owners = labels[rows, columns]
    order = np.argsort(owners, kind="stable")
    points = np.column_stack((columns, rows))[order].astype(np.int32)
    found, starts = np.unique(owners[order], return_index=True)
    sides = [cv2.minAreaRect(part)[1] for part in np.split(points, starts[1:])]
    width, length = (np.sort(sides, axis=1).T + 1) * cell
    is_wall = np.zeros(len(areas), dtype=bool)
    is_wall[found] = (
        (length >= BUILDING_M)
        | ((length >= PARTITION_M) & (length >= PARTITION_ASPECT * width))
        | ((length >= FRAGMENT_M) & backed[found])
    )
    result = np.zeros_like(body)
    result[rows, columns] = is_wall[owners]
    return result


def _thickened(walls: Mask, unknown: Mask, cell: float) -> Mask:
    backing = _widened(walls, max(1, int(BACKING_M / cell))) & unknown
    walls = walls | backing
    thick = _widened(_opened(walls, max(1, round(THIN_M / 2 / cell))), 1)
    return walls | _widened(walls & ~thick, round(PADDING_M / cell))


def _obstacle_outline(ring: Floats, cell: float, direction: float) -> Floats:
    """A speck becomes a box, square to the building; larger things keep their shape."""
    cos, sin = math.cos(direction), math.sin(direction)
    turn = np.array([[cos, -sin], [sin, cos]])
    turned = ring @ turn
    low, high = turned.min(axis=0), turned.max(axis=0)
    size = (high - low) * cell
    if size.max() > SPECK_M or size.min() > 2 * COVER_M:
        return outlines.straighten(ring, max(0.7 * TOLERANCE_M / cell, 1.0), direction)
    spare = np.maximum(THIN_M - size, 0) / 2 / cell
    (left, bottom), (right, top) = low - spare, high + spare
    return np.array([(left, bottom), (right, bottom), (right, top), (left, top)]) @ turn.T


def _missed(grid: Grid, shapes: list[Polygon]) -> Mask:
    """The occupied cells that straightening left out in the open."""
    missed = grid.occupied & ~outlines.paint(grid.cells.shape, shapes)
    rows, columns = np.nonzero(missed)
    centres = shapely.points(np.column_stack((columns, rows)) + 0.5)
    near = shapely.STRtree(centres).query(
        np.array(shapes, dtype=object), predicate="dwithin", distance=COVER_M / grid.resolution
    )[1]
    missed[rows[near], columns[near]] = False
    return missed
