"""Turns close readings into a few end points, and tells mapped walls from unknown obstacles."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from veto_common.geometry import Floats, Pose
from veto_common.readings import Fan, sonar_hits

WALL_TOLERANCE = 0.15
"""A laser hit this close to a mapped cell is that cell: room for noise and localisation."""
SONAR_CONE = np.radians([0.0, -7.5, 7.5, -15.0, 15.0])
"""An echo may have come from any of these directions off the transducer's axis."""
MAX_POINTS = 48
BLOCK_BITS = 7


class Nearby(NamedTuple):
    """(N, 3) points in the map."""

    walls: Floats
    obstacles: Floats


class KnownWalls:
    """Which points of the map lie on or beside an occupied cell.

    A live map is replaced several times a second, and commands wait meanwhile, so the work is
    done block by block, only where there are readings.
    """

    def __init__(self, occupied: NDArray[np.bool_], resolution: float, origin: Pose) -> None:
        reach = max(1, round(WALL_TOLERANCE / resolution))
        self._disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * reach + 1, 2 * reach + 1))
        # The border's outermost cells stay clear, and stand for everything off the map.
        self._border = reach + 1
        self._occupied = np.pad(occupied, self._border).view(np.uint8)
        self._near: NDArray[np.bool_] = np.zeros(self._occupied.shape, dtype=np.bool_)
        self._is_done = np.zeros(np.right_shift(self._near.shape, BLOCK_BITS) + 1, dtype=np.bool_)
        self._resolution = resolution
        self._grid_from_map = origin.inverse()

    def explain(self, points: Floats) -> NDArray[np.bool_]:
        cells = self._grid_from_map.apply(points) / self._resolution + self._border
        rows, columns = self._near.shape
        column, row = np.clip(cells, 0, (columns - 1, rows - 1)).astype(np.intp).T
        blocks = row >> BLOCK_BITS, column >> BLOCK_BITS
        if not self._is_done[blocks].all():
            for block in set(zip(*(part.tolist() for part in blocks), strict=True)):
                self._widen(*block)
        explained: NDArray[np.bool_] = self._near[row, column]
        return explained

    def _widen(self, row: int, column: int) -> None:
        if self._is_done[row, column]:
            return
        self._is_done[row, column] = True
        window = tuple(
            slice(max((at << BLOCK_BITS) - self._border, 0), (at + 1 << BLOCK_BITS) + self._border)
            for at in (row, column)
        )
        self._near[window] |= cv2.dilate(self._occupied[window], self._disc) > 0


class ProximityFilter:
    def __init__(self, threshold: float, spacing: float) -> None:
        self._threshold = threshold
        self._spacing = spacing
        self.walls: KnownWalls | None = None

    def nearby(
        self, pose: Pose, fans: Sequence[Fan], sonar: Floats, overhangs: Floats | None = None
    ) -> Nearby:
        """The readings within the threshold of a robot at `pose`. `overhangs` are in the map."""
        if not all(map(math.isfinite, pose)):
            return Nearby(np.empty((0, 3)), np.empty((0, 3)))
        parts = [_at_height(fan.hits(self._threshold), fan.z) for fan in fans]
        echoes = sonar[sonar[:, 4] < self._threshold]
        points = np.concatenate([*parts, sonar_hits(echoes)])
        distance = np.hypot(points[:, 0], points[:, 1])
        points[:, :2] = pose.apply(points[:, :2])
        mapped = np.zeros(len(points), dtype=np.bool_)
        if self.walls and len(points):
            mapped = self.walls.explain(points[:, :2])
            if len(echoes):
                mapped[-len(echoes) :] = _cone_touches(self.walls, pose, echoes)
        if overhangs is not None:
            apart = np.hypot(overhangs[:, 0] - pose.x, overhangs[:, 1] - pose.y)
            near = apart < self._threshold
            points, distance = (
                np.vstack((points, overhangs[near])),
                np.append(distance, apart[near]),
            )
            mapped = np.append(mapped, ~near[near])
        keep = self._thin(points, distance, mapped)
        return Nearby(points[keep[mapped[keep]]], points[keep[~mapped[keep]]])

    def _thin(
        self, points: Floats, distance: Floats, mapped: NDArray[np.bool_]
    ) -> NDArray[np.intp]:
        """The nearest point of each cell. Cells are fixed in the map, so that points stay put as
        the robot moves. Past the cap, obstacles win over walls and near over far."""
        order = np.lexsort((distance, mapped))
        cells = np.floor(points[order, :2] / self._spacing)
        _, first = np.unique(cells[:, 0] + 1j * cells[:, 1], return_index=True)
        return order[np.sort(first)][:MAX_POINTS]


def _at_height(points: Floats, z: float) -> Floats:
    return np.column_stack((points, np.full(len(points), z)))


def _cone_touches(walls: KnownWalls, pose: Pose, echoes: Floats) -> NDArray[np.bool_]:
    spread = np.repeat(echoes, len(SONAR_CONE), axis=0)
    spread[:, 3] += np.tile(SONAR_CONE, len(echoes))
    explained = walls.explain(pose.apply(sonar_hits(spread)[:, :2]))
    return np.asarray(explained.reshape(len(echoes), -1).any(axis=1))
