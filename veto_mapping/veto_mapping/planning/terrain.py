"""A map as the planner sees it: the room at each point, for robots of any size."""

from collections.abc import Sequence

import numpy as np

from veto_common.geometry import Floats
from veto_common.places import BARRIERS, HAZARD, Zone
from veto_mapping.maps import raster
from veto_mapping.maps.building import Grid, Mask

FINEST_CELL_M = 0.05
KEEP_OUT_EXTRA_M = 0.08
"""The gate keeps further from a keep-out zone than from a wall, by nearly this much."""
SAME_WALL_M = 0.08
"""A sensed point this near a mapped wall is that wall, seen from a slightly wrong pose."""


class Terrain:
    """Its nodes are the corners of the cells, where the distance to a cell's outline is exact.
    Node (row, column) is the lower left corner of that cell."""

    def __init__(self, grid: Grid, zones: Sequence[Zone] = ()) -> None:
        grid = grid.coarsened(FINEST_CELL_M)
        free = grid.free
        # The rim of cells that are not free keeps every search inside the arrays.
        self.grid = grid = grid.around(free if free.any() else ~free, 3 * grid.resolution)
        self.cell = float(grid.resolution)
        zones = [z for z in zones if len(z.points) >= 2 and np.isfinite(z.points).all()]
        self.keep_outs = [zone for zone in zones if zone.kind in BARRIERS]
        self.wall_room = self._room_around(grid.occupied)
        self.floor_room = self._room_around(~grid.free)
        self.room = self.floor_room
        """The distance to whatever a robot must keep clear of, m."""
        if self.keep_outs:
            zone_room = self._room_around(self._drawn(self.keep_outs))
            self.room = np.minimum(self.room, zone_room - np.float32(KEEP_OUT_EXTRA_M))
        self.hazard_room = self._room_around(self._drawn([z for z in zones if z.kind == HAZARD]))

    def to_nodes(self, points: Floats) -> Floats:
        """(N, 2) map points as fractional (column, row)."""
        return self.grid.to_cells(points) + 0.5

    def to_world(self, nodes: Floats) -> Floats:
        return self.grid.to_world(nodes - 0.5)

    def holds(self, nodes: Floats) -> Mask:
        """Which of (N, 2) nodes lie inside the rim."""
        height, width = self.room.shape
        return np.asarray(((nodes >= 1) & (nodes < (width - 2, height - 2))).all(axis=1))

    def unmapped(self, points: Floats) -> Floats:
        """The sensed points that the map does not explain, as nodes."""
        nodes = self.to_nodes(points[np.isfinite(points).all(axis=1)])
        nodes = nodes[self.holds(nodes)]
        columns, rows = np.rint(nodes).astype(np.intp).T
        unexplained: Floats = nodes[self.wall_room[rows, columns] > max(SAME_WALL_M, self.cell)]
        return unexplained

    def _drawn(self, zones: Sequence[Zone]) -> Mask:
        mask = np.zeros(self.grid.cells.shape, dtype=np.bool_)
        for zone in zones:
            raster.draw(mask, self.grid.to_cells(np.array(zone.points, dtype=np.float64)))
        return mask

    def _room_around(self, cells: Mask) -> raster.Field:
        if not cells.any():
            return np.full(cells.shape, np.inf, dtype=np.float32)
        corners = cells.copy()
        corners[1:] |= cells[:-1]
        corners[:, 1:] |= corners[:, :-1].copy()
        return raster.distance_to(corners) * np.float32(self.cell)
