"""What is around the robot: what its sensors see now, and what the laser saw in passing."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from veto_common.geometry import Floats, Pose
from veto_common.readings import Fan
from veto_robit.model import Footprint
from veto_robit.safety.sweep import clearance

CELL = 0.025
"""Remembered points are thinned to one in this much."""
MEMORY_RANGE = 1.5
MEMORY_S = 60.0
MEMORY_TRAVEL = 6.0
"""Points are forgotten after this many metres and radians, as odometry has drifted by then."""
SAME_SURFACE = 0.08
SONAR_HALF_ANGLE = math.radians(15)
SONAR_ARC = np.linspace(-SONAR_HALF_ANGLE, SONAR_HALF_ANGLE, 7)
SONAR_RANGE = 1.2
SONAR_NEAREST = 0.125
"""A transducer is deaf at first, so an echo this near may be from anything nearer still."""
SKIN = 0.02
NO_POINTS: Floats = np.empty((0, 2))


class Obstacles(NamedTuple):
    """(N, 2) points in the odometry frame."""

    seen: Floats = NO_POINTS
    remembered: Floats = NO_POINTS
    heard: Floats = NO_POINTS
    """Arcs of the sonar echoes that no laser point explains."""


class Surroundings:
    def __init__(self, footprint: Footprint, reach: float, sees_robot: bool) -> None:
        """`reach` is how far away an obstacle can matter."""
        self._sees_robot = sees_robot
        self._footprint = footprint
        self._reach = reach
        self.obstacles = Obstacles()
        self.sees_behind = False
        self._points = np.empty((0, 4))
        """Laser points: x, y, and the time and the travel at which each was seen."""
        self._travel = 0.0
        self._pose: Pose | None = None

    def see(self, fan: Fan, odom: Pose, now: float) -> None:
        if self._pose is not None:
            step = odom.relative_to(self._pose)
            self._travel += math.hypot(step.x, step.y) + abs(step.yaw) / 2
        self._pose = odom
        self.sees_behind = abs(fan.step) * len(fan.ranges) > 0.95 * math.tau
        old = self._points
        local = odom.inverse().apply(old[:, :2])
        worth_keeping = (
            (now - old[:, 2] < MEMORY_S)
            & (self._travel - old[:, 3] < MEMORY_TRAVEL)
            & (np.hypot(local[:, 0], local[:, 1]) < MEMORY_RANGE)
        )
        old = _newest_of_each_cell(old[worth_keeping & _out_of_sight(local, fan)])
        hits = fan.hits(self._reach)
        if self._sees_robot:
            hits = hits[clearance(self._footprint, hits[:, 0], hits[:, 1]) > 0]
        seen = odom.apply(hits)
        stamps = np.broadcast_to((now, self._travel), seen.shape)
        self._points = np.concatenate((np.hstack((seen, stamps)), old))
        self.obstacles = self.obstacles._replace(seen=seen, remembered=old[:, :2])

    def hear(self, sonar: Floats, odom: Pose) -> None:
        """Sonar is too coarse to pass a door by, so it counts only where the laser knows nothing:
        behind the robot, and for glass and low things."""
        echoes = sonar[sonar[:, 4] < SONAR_RANGE]
        if len(echoes) and len(self._points):
            echoes = echoes[~_explained(echoes, odom.inverse().apply(self._points[:, :2]))]
        x, y, _, yaw, distance = echoes.T[:, :, None]
        angles = yaw + SONAR_ARC
        cos, sin = np.cos(angles), np.sin(angles)
        if (deaf := distance < SONAR_NEAREST).any():
            gap = clearance(self._footprint, x + distance * cos, y + distance * sin)
            distance = distance - deaf * np.maximum(gap - SKIN, 0)
        arcs = np.stack((x + distance * cos, y + distance * sin), axis=-1)
        self.obstacles = self.obstacles._replace(heard=odom.apply(arcs.reshape(-1, 2)))


def _out_of_sight(points: Floats, fan: Fan) -> NDArray[np.bool_]:
    """Which points the scan says nothing about: outside its sweep, or behind what it hit."""
    if not len(fan.ranges) or not fan.step:
        return np.ones(len(points), dtype=np.bool_)
    x, y = points[:, 0] - fan.x, points[:, 1] - fan.y
    swept = (np.arctan2(y, x) - fan.first_angle) * math.copysign(1, fan.step) % math.tau
    beam = np.rint(swept / abs(fan.step)).astype(np.intp)
    reached = np.append(fan.ranges, np.nan)[np.minimum(beam, len(fan.ranges))]
    # A beam that passed the point clears it, and one that ended near it replaces it.
    in_sight: NDArray[np.bool_] = reached + SAME_SURFACE / 2 > np.hypot(x, y)
    return ~in_sight


def _newest_of_each_cell(points: Floats) -> Floats:
    cells = np.floor(points[:, :2] / CELL)
    _, first = np.unique(cells[:, 0] * 2**26 + cells[:, 1], return_index=True)
    return points[np.sort(first)]


def _explained(echoes: Floats, points: Floats) -> NDArray[np.bool_]:
    x, y, _, yaw, distance = echoes.T[:, :, None]
    dx, dy = points[:, 0] - x, points[:, 1] - y
    ranges = np.hypot(dx, dy)
    along, across = dx * np.cos(yaw) + dy * np.sin(yaw), dy * np.cos(yaw) - dx * np.sin(yaw)
    in_cone = (along > 0) & (np.abs(across) < along * math.tan(SONAR_HALF_ANGLE) + SAME_SURFACE / 2)
    nearest = np.where(distance < SONAR_NEAREST, 0, distance - SAME_SURFACE / 2)
    matches = in_cone & (nearest < ranges) & (ranges < distance + SAME_SURFACE / 2)
    return np.asarray(matches.any(axis=1))
