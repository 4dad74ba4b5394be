"""What is solid: a map's occupied cells, its unmapped boxes, and the robots' hulls."""

import math
from collections.abc import Sequence

import numpy as np

from veto_common.errors import VetoError
from veto_common.geometry import Floats, Pose
from veto_mapping.maps.building import MAX_EXTENT_M, BuildingMap, Grid
from veto_robit.model import Footprint
from veto_sim import kernels

FARTHEST_M = 5000 * MAX_EXTENT_M
"""Room for maps in UTM coordinates."""
SPARE_ROW = (10 * FARTHEST_M, 0.0, 1.0, 0.0, 0.0, 0.0, 0.0, -math.inf)
"""Too far away to touch, and too low to see."""
HIP_M, LEG_RADIUS_M = 0.1, 0.065


class BlockedError(VetoError):
    """A robot cannot stand where it was asked to."""


class World:
    def __init__(self, building: BuildingMap) -> None:
        self.walls = np.ascontiguousarray(building.grid.occupied)
        self.cell = float(building.grid.resolution)
        self.origin = building.grid.origin
        self.boxes: Floats = np.empty((0, kernels.BOX_COLUMNS))
        self.strides: dict[int, float] = {}
        """By the row of each person: how far their left leg is ahead of their middle."""
        self._spare_rows: list[int] = []
        for corners in building.unmapped:
            self.add_box(corners)

    def as_sensed(self) -> Floats:
        """The boxes that a beam can meet. Of a person, those are the two legs."""
        if not self.strides:
            return self.boxes
        rows = list(self.strides)
        boxes = np.vstack((self.boxes, self.boxes[rows]))
        ahead, (cos, sin) = np.array(list(self.strides.values())), boxes[rows, 2:4].T
        offsets = np.column_stack((ahead * cos - HIP_M * sin, ahead * sin + HIP_M * cos))
        for legs, side in ((rows, 1), (range(len(self.boxes), len(boxes)), -1)):
            boxes[legs, :2] += side * offsets
            boxes[legs, kernels.RADIUS] = LEG_RADIUS_M
        return boxes

    def add_box(self, corners: Floats) -> int:
        """A rectangle that is not in the map, by its (4, 2) corners in order. Returns its row."""
        local = self.origin.inverse().apply(corners)
        length, width = local[1] - local[0], local[2] - local[1]
        yaw = math.atan2(length[1], length[0])
        halves = math.hypot(*length) / 2, math.hypot(*width) / 2
        row = (*local.mean(axis=0), math.cos(yaw), math.sin(yaw), *halves, 0.0, math.inf)
        return self.add_row(row)

    def add_row(self, row: Sequence[float]) -> int:
        if not self._spare_rows:
            self.boxes = np.vstack((self.boxes, row))
            return len(self.boxes) - 1
        self.boxes[index := self._spare_rows.pop()] = row
        return index

    def remove_row(self, index: int) -> None:
        """The other rows keep their indexes."""
        self.strides.pop(index, None)
        if index == len(self.boxes) - 1:
            self.boxes = self.boxes[:-1].copy()
        else:
            self.boxes[index] = SPARE_ROW
            self._spare_rows.append(index)


class Hull:
    """A robot's outline in a world. It never overlaps anything else there."""

    def __init__(self, world: World, footprint: Footprint, height: float, pose: Pose) -> None:
        self._world = world
        self._offset = (footprint.front - footprint.rear) / 2
        self._points = np.empty((kernels.MAX_CONTACTS, 2))
        radius = footprint.corner_radius
        core = (footprint.front + footprint.rear) / 2 - radius, footprint.width / 2 - radius
        self._index = world.add_row((0.0, 0.0, 1.0, 0.0, *core, radius, height))
        try:
            self.place(pose)
        except BlockedError:
            self.remove()
            raise

    def remove(self) -> None:
        """Take it out of the world for good."""
        self._world.remove_row(self._index)

    @property
    def row(self) -> int:
        """Its place among the world's boxes."""
        return self._index

    @property
    def pose(self) -> Pose:
        return self._world.origin.compose(self._pose_in_grid())

    def place(self, pose: Pose) -> None:
        """Stand at `pose`, or raise BlockedError and stay."""
        if not all(abs(value) < FARTHEST_M for value in pose):
            raise BlockedError(f"{tuple(pose)} is not a place on a map.")
        row = self._world.boxes[self._index]
        before = row.copy()
        x, y, yaw = pose.relative_to(self._world.origin).compose(Pose(self._offset))
        row[:4] = x, y, math.cos(yaw), math.sin(yaw)
        if self.is_near_something(0.0):
            row[:] = before
            raise BlockedError(f"something is in the way at ({pose.x:.2f}, {pose.y:.2f}).")

    def sweep(self, distance: float, turn: float, aside: float = 0.0) -> float:
        """Drive an arc, and return how much of it, 0 to 1, was free."""
        world = self._world
        arc = float(distance), float(turn), float(aside)
        return kernels.sweep(world.walls, world.cell, world.boxes, self._index, self._offset, arc)

    def is_near_something(self, margin: float) -> bool:
        return self._find_contacts(margin, self._points[:1]) > 0

    def contact_bearings(self, margin: float) -> list[float]:
        """The directions from base_link of whatever is within `margin` of the outline."""
        count = self._find_contacts(margin, self._points)
        if count == 0:
            return []
        points = self._pose_in_grid().inverse().apply(self._points[:count])
        return [math.atan2(y, x) for x, y in points.tolist()]

    def cast(self, rays: Floats, limit: float) -> Floats:
        """Ranges along rows of x, y, z and yaw in base_link; +Inf beyond `limit`."""
        world = self._world
        return kernels.cast(
            world.walls, world.cell, world.as_sensed(), self._index, self._offset, rays, limit
        )

    def _find_contacts(self, margin: float, points: Floats) -> int:
        world = self._world
        return kernels.find_contacts(
            world.walls, world.cell, world.boxes, self._index, margin, points
        )

    def _pose_in_grid(self) -> Pose:
        x, y, cos, sin = self._world.boxes[self._index, :4].tolist()
        return Pose(x - self._offset * cos, y - self._offset * sin, math.atan2(sin, cos))


# Compiling the kernels, or loading them from the cache, before any robot waits for them.


def warm_up() -> None:
    world = World(BuildingMap("empty", Grid(np.zeros((2, 2), np.int8), 1.0, Pose())))
    hull = Hull(world, Footprint(0.2, 0.2, 0.4), 1.0, Pose(1.0, 1.0))
    hull.sweep(0.1, 0.1)
    hull.cast(np.zeros((1, 4)), 1.0)
