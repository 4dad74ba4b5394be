"""A mapped building, whatever file it came from."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from veto_common.geometry import Floats, Pose
from veto_common.places import Place, Zone

Mask = NDArray[np.bool_]

FREE = 0
OCCUPIED = 100
UNKNOWN = -1
OCCUPIED_FROM = 65
"""Nav2's scale and raw modes also give the values between; from this one up they are obstacles."""

MAX_CELLS = 64_000_000
MAX_EXTENT_M = 2000.0


@dataclass(frozen=True, eq=False)
class Grid:
    cells: NDArray[np.int8]
    """Rows by columns. Row 0 is the lowest y, as in nav_msgs/OccupancyGrid."""
    resolution: float
    origin: Pose
    """The outer corner of cell (0, 0) in the map."""

    @property
    def occupied(self) -> Mask:
        return self.cells >= OCCUPIED_FROM

    @property
    def free(self) -> Mask:
        return (self.cells >= FREE) & (self.cells < OCCUPIED_FROM)

    @property
    def bounds(self) -> tuple[float, float, float, float]:
        """xmin, ymin, xmax, ymax of the known cells, or of all cells where none is known."""
        known = self.cells != UNKNOWN
        if not known.any():
            known = ~known
        rows = np.flatnonzero(known.any(axis=1))
        first = known.argmax(axis=1)[rows]
        last = known.shape[1] - known[:, ::-1].argmax(axis=1)[rows]
        corners = np.vstack(
            [np.column_stack((column, row)) for column in (first, last) for row in (rows, rows + 1)]
        )
        points = self.origin.apply(corners * self.resolution)
        (xmin, ymin), (xmax, ymax) = points.min(axis=0).tolist(), points.max(axis=0).tolist()
        return xmin, ymin, xmax, ymax

    def to_cells(self, points: Floats) -> Floats:
        """(N, 2) map points as fractional (column, row). Whole numbers are cell centres."""
        return self.origin.inverse().apply(points) / self.resolution - 0.5

    def to_world(self, cells: NDArray[np.float64] | NDArray[np.intp]) -> Floats:
        """The inverse of `to_cells`."""
        return self.origin.apply((cells + 0.5) * self.resolution)

    def values_at(self, points: Floats) -> NDArray[np.int8]:
        """The cell under each of (N, 2) map points; UNKNOWN beyond the grid."""
        columns, rows = np.rint(self.to_cells(points)).T
        height, width = self.cells.shape
        inside = (rows >= 0) & (rows < height) & (columns >= 0) & (columns < width)
        values = np.full(len(points), UNKNOWN, dtype=np.int8)
        values[inside] = self.cells[rows[inside].astype(int), columns[inside].astype(int)]
        return values

    def window(self, row: int, column: int, height: int, width: int) -> "Grid":
        """A rectangle of this grid, which is unknown where it reaches beyond."""
        cells = np.full((height, width), UNKNOWN, dtype=np.int8)
        top, left = max(row, 0), max(column, 0)
        part = self.cells[top : max(row + height, 0), left : max(column + width, 0)]
        top, left = top - row, left - column
        cells[top : top + part.shape[0], left : left + part.shape[1]] = part
        corner = Pose(column * self.resolution, row * self.resolution)
        return Grid(cells, self.resolution, self.origin.compose(corner))

    def around(self, mask: Mask, margin_m: float) -> "Grid":
        """The window that holds all of `mask`, which is not empty, and a margin."""
        rows, columns = np.flatnonzero(mask.any(axis=1)), np.flatnonzero(mask.any(axis=0))
        margin = int(np.ceil(margin_m / self.resolution))
        return self.window(
            int(rows[0]) - margin,
            int(columns[0]) - margin,
            int(rows[-1] - rows[0]) + 1 + 2 * margin,
            int(columns[-1] - columns[0]) + 1 + 2 * margin,
        )

    def coarsened(self, resolution: float) -> "Grid":
        """With cells merged up to `resolution`. Occupied wins over free, free over unknown."""
        factor = int(resolution / self.resolution + 1e-6)
        if factor <= 1:
            return self
        height, width = (-(-side // factor) for side in self.cells.shape)
        cells = self.window(0, 0, height * factor, width * factor).cells
        cells = cells.reshape(height, factor, -1).max(axis=1)
        cells = np.maximum.reduce([cells[:, offset::factor] for offset in range(factor)])
        return Grid(cells, self.resolution * factor, self.origin)


@dataclass(frozen=True)
class Fixture:
    """A piece of furniture, a door frame or a decoration."""

    kind: str
    """One of SOLID_FIXTURES or OPEN_FIXTURES."""
    pose: Pose
    """Its centre; its front faces along x."""
    depth: float
    width: float

    @property
    def corners(self) -> Floats:
        signs = np.array([(-1.0, -1.0), (1.0, -1.0), (1.0, 1.0), (-1.0, 1.0)])
        return self.pose.apply(signs * (self.depth / 2, self.width / 2))


SOLID_FIXTURES = frozenset(
    ("bench", "cabinet", "chair", "counter", "crate", "desk", "fridge", "plant", "reception")
) | {"shelf", "sofa", "table"}
OPEN_FIXTURES = frozenset(("door", "picture", "rug", "screen", "whiteboard", "window"))
"""These stand in no robot's way."""


@dataclass(frozen=True, eq=False)
class BuildingMap:
    name: str
    grid: Grid
    """All that a laser would see of the mapped building."""
    places: tuple[Place, ...] = ()
    zones: tuple[Zone, ...] = ()
    unmapped: tuple[Floats, ...] = ()
    """The (4, 2) corners of boxes that only the simulator has."""
    fixtures: tuple[Fixture, ...] = ()
    unfurnished: Grid | None = None
    """`grid` without the fixtures, where there are any."""
    warnings: tuple[str, ...] = ()
    files: tuple[Path, ...] = ()
    """What it was read from."""


def blank_building(name: str = "Live map") -> BuildingMap:
    """One of which nothing is known yet."""
    return BuildingMap(name, Grid(np.full((1, 1), UNKNOWN, np.int8), 1.0, Pose()))
