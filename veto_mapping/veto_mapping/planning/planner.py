"""Plans a smooth path through a map, or says why there is none."""

import contextlib
import math
from collections.abc import Sequence

import cv2
import numpy as np
import shapely
from numpy.typing import NDArray

from veto_common.errors import VetoError
from veto_common.geometry import Floats, Pose
from veto_common.places import KEEP_OUT, Zone
from veto_mapping.maps.building import OCCUPIED_FROM, UNKNOWN, Grid
from veto_mapping.maps.raster import Field
from veto_mapping.planning.search import (
    Needs,
    add_obstacles,
    relax,
    resampled,
    room_at,
    search,
    straighten,
)
from veto_mapping.planning.terrain import Terrain

# Why a robot cannot stand somewhere, in a sentence for its operator.


def misplaced(subject: str, point: Floats, whole: Grid, terrain: Terrain) -> str:
    """Why `point` has too little room. `subject` starts the sentence."""
    cell = whole.to_cells(point[None])[0] + 0.5
    if not ((cell >= 0) & (cell < whole.cells.shape[::-1])).all():
        return f"{subject} is off the map."
    value = whole.values_at(point[None])[0]
    if value >= OCCUPIED_FROM:
        return f"{subject} is in a wall."
    gaps = [_gap(zone, point) for zone in terrain.keep_outs]
    zone = _named(terrain.keep_outs[int(np.argmin(gaps))]) if gaps else ""
    if 0 in gaps:
        return f"{subject} is inside {zone}."
    if value <= UNKNOWN:
        return f"{subject} is in unexplored space."
    x, y = terrain.to_nodes(point[None])[0]
    floor = room_at(terrain.floor_room, x, y)
    if room_at(terrain.room, x, y) < floor:
        return f"{subject} is too close to {zone}."
    if room_at(terrain.wall_room, x, y) <= floor + terrain.cell:
        return f"{subject} is too close to a wall."
    return f"{subject} is too close to unexplored space."


def _gap(zone: Zone, point: Floats) -> float:
    points = zone.points
    shape = shapely.Polygon(points) if len(points) > 2 else shapely.LineString(points)
    return float(shape.distance(shapely.Point(point)))


def _kinds_of(zones: Sequence[Zone]) -> str:
    names = {"a keep-out zone" if zone.kind == KEEP_OUT else "a drawn wall" for zone in zones}
    return " or ".join(sorted(names))


def _named(zone: Zone) -> str:
    if zone.kind != KEEP_OUT:
        return "a drawn wall"
    return f"keep-out zone '{zone.name}'" if zone.name else "a keep-out zone"


SPACING_M = 0.1
MIN_GAP_M = 0.049
"""A door with 0.1 m to spare leaves this at its best node, on cells as coarse as 0.1 m."""
EASY_GAP_M = 0.1
TURNING_GAP_M = 0.11
AMPLE_GAP_M = 0.5
LARGEST_ROBOT_M = 10.0
NO_OBSTACLES: Floats = np.empty((0, 2))
NO_PEOPLE: Floats = np.empty((0, 4))
PERSONAL_SPACE_M = 0.8
"""From the middle of a person to the side of the robot."""
PERSONAL_TOLL = 6
"""It is no barrier, so a corridor with someone in it stays open."""
AHEAD_S = 1.0
NOTICED_WITHIN_M = 8.0


class NoPathError(VetoError):
    """Its text is a sentence for the operator."""


class Planner:
    def __init__(self, grid: Grid, zones: Sequence[Zone] = ()) -> None:
        self._grid = grid
        self.terrain = Terrain(grid, zones)

    def plan(
        self,
        start: Sequence[float],
        goal: Sequence[float],
        half_width: float,
        radius: float,
        obstacles: Floats = NO_OBSTACLES,
        people: Floats = NO_PEOPLE,
    ) -> Floats:
        """(N, 2) points SPACING_M apart, from the x and y of `start` to those of `goal`.
        `people` are rows of x, y, vx and vy."""
        ends = np.array([(start[0], start[1]), (goal[0], goal[1])], dtype=np.float64)
        if not np.isfinite(ends).all():
            raise NoPathError("The start or the goal is not a number.")
        if not (0 < half_width < LARGEST_ROBOT_M and 0 <= radius < LARGEST_ROBOT_M):
            raise NoPathError(f"The robot's size must be between 0 and {LARGEST_ROBOT_M:g} m.")
        terrain = self.terrain
        needs = needs_of(half_width, radius)
        nodes = terrain.to_nodes(ends)
        last = self._node_near(nodes[1], terrain.room, needs.least)
        if last is None:
            raise NoPathError(misplaced("The goal", ends[1], self._grid, terrain))
        first = self._node_near(nodes[0], terrain.room, 1e-6)
        if first is None:
            raise NoPathError(misplaced("The robot", ends[0], self._grid, terrain))
        room = terrain.room
        tolls = np.zeros(terrain.room.shape, dtype=np.uint8)
        if len(points := terrain.unmapped(obstacles)):
            room = room.copy()
            add_obstacles(room, tolls, points, nodes[0], terrain.cell, needs.ample)
            if room.flat[last] < needs.least:
                raise NoPathError("An obstacle stands at the goal.")
        self._give_room(
            tolls, people[np.hypot(*(people[:, :2] - ends[0]).T) < NOTICED_WITHIN_M], radius
        )
        path = search(room, terrain.hazard_room, tolls, first, last, needs)
        if not len(path):
            raise NoPathError(self._why_cut_off(room, tolls, first, last, needs))
        spacing = SPACING_M / terrain.cell
        path = resampled(np.vstack((nodes[0], path[1:-1], nodes[1])), spacing)
        straighten(path, room, terrain.hazard_room, tolls, needs)
        path = resampled(path, spacing)
        relax(path, room, terrain.hazard_room, terrain.cell, needs)
        return resampled(terrain.to_world(path), SPACING_M)

    def _give_room(self, tolls: NDArray[np.uint8], people: Floats, radius: float) -> None:
        """Around each, and along the way that they are about to walk."""
        width = round(2 * (PERSONAL_SPACE_M + radius) / self.terrain.cell)
        for x, y, vx, vy in people.tolist():
            way = np.array([(x, y), (x + vx * AHEAD_S, y + vy * AHEAD_S)])
            here, there = np.rint(self.terrain.to_nodes(way)).astype(int).tolist()
            cv2.line(tolls, here, there, (PERSONAL_TOLL,), width)

    def _node_near(self, point: Floats, room: Field, least: float) -> int | None:
        """The flat index of the roomiest corner of the cell under `point`, if it has `least`."""
        if not self.terrain.holds(point[None])[0]:
            return None
        column, row = map(math.floor, point)
        corners = room[row : row + 2, column : column + 2]
        up, right = divmod(int(corners.argmax()), 2)
        return (row + up) * room.shape[1] + column + right if corners.max() >= least else None

    def _why_cut_off(
        self, room: Field, tolls: NDArray[np.uint8], first: int, last: int, needs: Needs
    ) -> str:
        terrain = self.terrain

        def leads_there(field: Field) -> bool:
            return len(search(field, terrain.hazard_room, tolls, first, last, needs)) > 0

        if room is not terrain.room and leads_there(terrain.room):
            return "The way to the goal is blocked by obstacles."
        if terrain.keep_outs and leads_there(terrain.floor_room):
            return f"Every way to the goal leads through {_kinds_of(terrain.keep_outs)}."
        return "No passage to the goal is wide enough for the robot."


def needs_of(half_width: float, radius: float) -> Needs:
    half_width, radius = float(half_width), float(max(radius, half_width))
    return Needs(
        half_width + MIN_GAP_M,
        half_width + EASY_GAP_M,
        radius + TURNING_GAP_M,
        radius + AMPLE_GAP_M,
    )


# Compiling the planner's kernels, or loading them from the cache, before a robot waits.


def warm_up() -> None:
    planner = Planner(Grid(np.zeros((30, 30), np.int8), 0.1, Pose()))
    planner.plan((0.5, 0.5), (2.5, 2.5), 0.1, 0.1, np.array([(1.5, 1.5)]))
    with contextlib.suppress(NoPathError):
        planner.plan((0.5, 0.5), (0.01, 0.01), 0.2, 0.2)
