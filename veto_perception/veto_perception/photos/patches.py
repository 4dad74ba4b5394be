"""The pieces of wall and floor that each get one picture."""

import functools
import itertools
import math
import zlib
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import shapely
from shapely import Polygon

from veto_common.geometry import Floats
from veto_common.surface_blocks import PICTURE_BLOCK_M, Block
from veto_mapping.level.mesh import edges_of
from veto_mapping.level.textures import CEILING_M
from veto_mapping.maps.building import Grid

TEXELS = 256
WALL_CELL_M, FLOOR_CELL_M = 1.28, 2.56
"""Patches end at the lines of a fixed lattice, so that a change to a wall leaves the others be."""
SHORTEST_M, LONGEST_M = 0.04, 1.85
ROWS = (0.0, CEILING_M / 2), (CEILING_M / 2, CEILING_M)
SAME_M = 0.05
ON_WALL_M = 0.2

Point = tuple[float, float]
Cell = tuple[int, int]


@dataclass(frozen=True)
class Patch:
    points: tuple[Point, ...]
    """A wall's foot, from left to right as one faces it. Of floor, two opposite corners."""
    low: float = 0.0
    high: float = 0.0

    @property
    def is_floor(self) -> bool:
        return not self.high

    @property
    def middle(self) -> Point:
        (left, bottom), (right, top) = self.points[0], self.points[-1]
        return (left + right) / 2, (bottom + top) / 2

    @functools.cached_property
    def block(self) -> Block:
        x, y = (math.floor(each / PICTURE_BLOCK_M) for each in self.middle)
        return x, y, zlib.crc32(repr((self.points, self.low)).encode()) >> 1

    def lattice(self, count: int) -> tuple[Floats, Floats, Floats]:
        """For a picture of that many texels a side: a point for each column and an offset for each
        row, whose sums are the texels' places, and each column's normal."""
        shares = (np.arange(count) + 0.5) / count
        across, down, normals = np.zeros((3, count, 3))
        points = np.array(self.points)
        if self.is_floor:
            (left, bottom), (right, top) = self.points
            across[:, 0], across[:, 1] = left + shares * (right - left), top
            down[:, 1], normals[:, 2] = shares * (bottom - top), 1
            return across, down, normals
        steps = np.diff(points, axis=0)
        lengths = np.hypot(*steps.T)
        along = np.append(0, np.cumsum(lengths)) / lengths.sum()
        across[:, 0], across[:, 1] = (np.interp(shares, along, axis) for axis in points.T)
        down[:, 2] = self.high + shares * (self.low - self.high)
        outwards = steps[:, ::-1] * (1, -1) / lengths[:, None]
        normals[:, :2] = outwards[np.searchsorted(along, shares) - 1]
        return across, down, normals

    def is_like(self, other: "Patch") -> bool:
        gaps = self.lattice(8)[0] - other.lattice(8)[0]
        return self.low == other.low and bool(np.abs(gaps).max() < SAME_M)


class Building:
    """The walls that take pictures, and what else stands in a camera's way."""

    def __init__(self, walls: list[Polygon], grid: Grid, earlier: "Building | None" = None) -> None:
        """A patch of `earlier` stays if its wall has hardly moved."""
        self.grid = grid
        self.edges = edges_of(walls)[0] if walls else np.empty((0, 2, 2))
        self._tree = shapely.STRtree(np.asarray(shapely.linestrings(self.edges)))
        self.by_cell = defaultdict[Cell, list[Patch]](list)
        for cell, points in _stretches(self.edges):
            known = earlier.by_cell.get(cell, []) if earlier else []
            for patch in (Patch(points, *row) for row in ROWS):
                is_kept = patch in known
                like = patch if is_kept else next(filter(patch.is_like, known), patch)
                self.by_cell[cell].append(like)

    @property
    def wall_patches(self) -> set[Patch]:
        return {patch for patches in self.by_cell.values() for patch in patches}

    def patches_near(self, x: float, y: float, reach: float) -> Iterator[Patch]:
        for cell in _cells_near(x, y, reach, WALL_CELL_M):
            yield from self.by_cell.get(cell, ())
        for column, row in _cells_near(x, y, reach, FLOOR_CELL_M):
            corners = ((column + n) * FLOOR_CELL_M for n in (0, 1))
            yield Patch(
                tuple(zip(corners, ((row + n) * FLOOR_CELL_M for n in (0, 1)), strict=True))
            )

    def edges_near(self, x: float, y: float, reach: float) -> Floats:
        return self.edges[self._tree.query(shapely.box(x - reach, y - reach, x + reach, y + reach))]

    def things_near(self, x: float, y: float, reach: float, hits: Floats) -> Floats:
        """What is no wall, of the map's obstacles and of a laser's hits."""
        grid, span = self.grid, math.ceil(reach / self.grid.resolution)
        column, row = grid.to_cells(np.array([(x, y)]))[0].astype(int).tolist()
        near = grid.window(row - span, column - span, 2 * span + 1, 2 * span + 1).coarsened(0.1)
        beside_floor = np.pad(near.free, 1)
        is_edge = beside_floor[2:, 1:-1] | beside_floor[:-2, 1:-1]
        is_edge |= beside_floor[1:-1, 2:] | beside_floor[1:-1, :-2]
        points = np.vstack((near.to_world(np.argwhere(near.occupied & is_edge)[:, ::-1]), hits))
        on_walls = self._tree.query(np.asarray(shapely.points(points)), "dwithin", ON_WALL_M)[0]
        return np.delete(points, on_walls, axis=0)


def _cells_near(x: float, y: float, reach: float, side: float) -> Iterator[Cell]:
    spans = (
        range(math.floor((n - reach) / side), math.floor((n + reach) / side) + 1) for n in (x, y)
    )
    yield from ((column, row) for column, row in itertools.product(*spans))


def _stretches(edges: Floats) -> Iterator[tuple[Cell, tuple[Point, ...]]]:
    """Each unbroken run of wall within one cell."""
    cell, run, length = (0, 0), list[Point](), 0.0
    for own, start, end in _cut_at_cells(edges):
        step = math.dist(start, end)
        if run and (own != cell or start != run[-1] or length + step > LONGEST_M):
            if length >= SHORTEST_M:
                yield cell, tuple(run)
            run, length = [], 0.0
        if step:
            cell, run, length = own, [*(run or [start]), end], length + step
    if length >= SHORTEST_M:
        yield cell, tuple(run)


def _cut_at_cells(edges: Floats) -> Iterator[tuple[Cell, Point, Point]]:
    for (ax, ay), (bx, by) in (edges / WALL_CELL_M).tolist():
        shares = {0.0, 1.0}
        for a, b in ((ax, bx), (ay, by)):
            lines = range(math.floor(min(a, b)) + 1, math.ceil(max(a, b)))
            shares.update((line - a) / (b - a) for line in lines)
        stops = [(ax + share * (bx - ax), ay + share * (by - ay)) for share in sorted(shares)]
        for (x0, y0), (x1, y1) in itertools.pairwise(stops):
            cell = math.floor((x0 + x1) / 2), math.floor((y0 + y1) / 2)
            yield cell, _in_metres(x0, y0), _in_metres(x1, y1)


def _in_metres(x: float, y: float) -> Point:
    return round(x * WALL_CELL_M, 3), round(y * WALL_CELL_M, 3)
