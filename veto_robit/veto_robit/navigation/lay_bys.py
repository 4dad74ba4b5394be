"""Places beside the way the robot came, where it can let another robot by."""

import math
from collections import deque

import numpy as np

from veto_common.geometry import Floats, Pose
from veto_robit.model import Footprint

EVERY = 0.3
KEPT = 50
WALL_GAP = 0.15
OTHER_HALF_WIDTH = 0.3
"""The other robot's size is not known."""


class LayBys:
    def __init__(self, footprint: Footprint) -> None:
        self._footprint = footprint
        self._spots: deque[Pose] = deque(maxlen=KEPT)
        self._last = Pose(math.inf)

    def note(self, pose: Pose, obstacles: Floats) -> None:
        if pose.distance_to(self._last) < EVERY:
            return
        self._last = pose
        needed = self._footprint.radius + OTHER_HALF_WIDTH + WALL_GAP
        for side in (-1, 1):
            if self.room_aside(pose, obstacles, side) >= needed:
                self._spots.append(pose.compose(Pose(0.0, side * needed)))
                return

    def take(self, pose: Pose) -> Pose | None:
        """The last one that lies behind the robot."""
        while self._spots:
            spot = self._spots.pop()
            if spot.relative_to(pose).x < 0:
                return spot
        return None

    def room_aside(self, pose: Pose, obstacles: Floats, side: int) -> float:
        """How far the robot could stand to its left (1) or its right (-1)."""
        x, y = pose.inverse().apply(obstacles[:, :2]).T
        beside = (np.abs(x) < self._footprint.radius + WALL_GAP) & (side * y > 0)
        nearest = (np.abs(y) - obstacles[:, 2])[beside].min(initial=2.0)
        return float(nearest) - self._footprint.width / 2 - WALL_GAP
