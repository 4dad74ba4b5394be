"""Follows one robot from scan to scan, in a frame of its own that loop closures never move."""

import math
from collections import deque
from typing import NamedTuple

import numpy as np

from veto_common.geometry import Floats, Pose
from veto_mapping.matching.icp import Match
from veto_mapping.slam.graph import information_of, turned_axes
from veto_mapping.slam.patch import Patch
from veto_mapping.slam.view import View

KEY_M, KEY_RAD = 0.5, 0.45
KEY_BELOW_FIT, KEY_LEAST_M = 0.6, 0.15
KEPT_KEYS = 12
LEVER_M = 2.0
"""Makes turns comparable with shifts."""

POOR_FIT = 0.75
"""Of the usual fit: below this, odometry is doubted and the surroundings are searched."""
RIVAL_GAIN = 0.03
SEARCH_GAIN = 0.1
MIN_GRIP = 0.05
OTHER_HEADING_RAD = 0.05
SEARCH_POINTS = 80
USELESS_FIT = 0.12
CARRIED_FIT = 0.7
"""Of the usual fit."""
CARRIED_CONFLICT, CARRIED_LEAST_CONFLICT = 0.3, 0.02
CARRIED_WITHIN_M = 0.1
"""The wheels of a robot that is carried report little."""


class Step(NamedTuple):
    """How the robot got from its last key view to this one."""

    motion: Pose
    information: Floats
    """Along the axes of the last key view."""


class Follower:
    def __init__(self, first: View) -> None:
        self.pose = self._key_pose = Pose()
        self.fit = self._usual_fit = 1.0
        self.alien_scans = 0
        """How many scans in a row seem to come from somewhere else."""
        self._last, self._rolled = first, Pose()
        """The last view that made sense, and the motion since by the wheels."""
        self._keys = deque([(first, self.pose)], maxlen=KEPT_KEYS)
        self._patch = Patch(list(self._keys))
        self._velocity = Pose()
        self._information: Floats = np.zeros((3, 3))
        self._has_odometry = True

    @property
    def since_key(self) -> Pose:
        return self.pose.relative_to(self._key_pose)

    def recent(self) -> Patch:
        """The last key views, seen from the last of them."""
        return Patch.seen_from(self._key_pose, self._keys)

    def follow(self, view: View, odometry: Pose | None) -> None:
        """`odometry` is the motion since the last view, where the wheels tell it."""
        before, self._has_odometry = self.pose, odometry is not None
        motion = self._velocity if odometry is None else odometry
        match = None if view.is_blank else self._match(view, motion)
        if match is None or match.fit < USELESS_FIT:
            self.pose = before.compose(odometry or Pose())
            self._information = np.zeros((3, 3))
        else:
            self.pose, self._information = match.pose, match.information
        self.fit = match.fit if match else 0.0
        self._velocity = self.pose.relative_to(before)
        self._rolled = self._rolled.compose(odometry or self._velocity)
        if self._seems_carried(view):
            self.alien_scans += 1
            return
        self.alien_scans = 0
        self._usual_fit += 0.2 * (self.fit - self._usual_fit)
        if not view.is_blank:
            self._last, self._rolled = view, Pose()

    def wants_key(self, view: View) -> bool:
        moved = self.since_key
        if self.alien_scans:
            return False
        if math.hypot(moved.x, moved.y) > KEY_M or abs(moved.yaw) > KEY_RAD:
            return True
        if self.fit > KEY_BELOW_FIT or view.is_blank:
            return False
        # Without odometry, only new surfaces can show that the robot moves at all.
        is_stuck = self.fit < USELESS_FIT and not self._has_odometry
        return _size(moved) > KEY_LEAST_M or is_stuck or self._keys[-1][0].is_blank

    def add_key(self, view: View) -> Step:
        """Keep `view`, which was the last to be followed."""
        motion = self.since_key
        axes = turned_axes(self._key_pose.yaw)
        information = axes.T @ self._information @ axes + information_of(*self._spread(motion))
        self._key_pose = self.pose
        self._keys.append((view, self.pose))
        self._patch = Patch(list(self._keys))
        return Step(motion, information)

    def _seems_carried(self, view: View) -> bool:
        """People only shorten beams, and an opened door only lengthens them. This is both."""
        if self.fit > CARRIED_FIT * self._usual_fit or view.is_blank:
            return False
        last, moved = self._last, self._rolled
        if not self.alien_scans and math.hypot(moved.x, moved.y) > CARRIED_WITHIN_M:
            return False
        conflicts = (
            last.sees_through(moved.apply(view.points)),
            view.sees_through(moved.inverse().apply(last.points)),
        )
        is_mutual = min(conflicts) >= CARRIED_LEAST_CONFLICT or self.alien_scans > 0
        return is_mutual and sum(conflicts) > CARRIED_CONFLICT

    def _spread(self, motion: Pose) -> tuple[float, float]:
        """How wrong a predicted motion may be, in metres and radians."""
        distance, turn = math.hypot(motion.x, motion.y), abs(motion.yaw)
        scale = 1 if self._has_odometry else 3
        return scale * (0.03 + 0.1 * distance), scale * (0.03 + 0.1 * distance + 0.2 * turn)

    def _match(self, view: View, motion: Pose) -> Match:
        spread, surfaces = self._spread(motion), self._patch.surfaces
        doubt = min(0.25, 0.6 * (spread[0] + LEVER_M * spread[1]))
        best = surfaces.align(view.cloud, self.pose.compose(motion), doubt, spread)
        # Some robots report reversing as driving forward, and wheels slip or report late.
        for rival in (Pose(-motion.x, -motion.y, motion.yaw), self._velocity):
            seed = self.pose.compose(rival)
            is_weak = best.fit < 0.95 * self._usual_fit or rival is self._velocity
            if is_weak and _size(seed.relative_to(best.pose)) > 0.08:
                match = surfaces.align(view.cloud, seed, doubt, spread)
                best = _better(best, match, RIVAL_GAIN)
        if best.fit < POOR_FIT * self._usual_fit and len(surfaces.rows):
            points = view.points[:: math.ceil(len(view.points) / SEARCH_POINTS)]
            reach = min(0.5 + 2 * math.hypot(motion.x, motion.y), 3.0)
            turn = (0.5 if self._has_odometry else 1.2) + abs(motion.yaw)
            around = self.pose.compose(motion)
            for found in self._patch.pyramid.search(points, around, reach, turn, best.fit):
                match = surfaces.align(view.cloud, found.pose, 0.05, spread)
                best = _better(best, match, SEARCH_GAIN)
        return best


def _better(held: Match, rival: Match, gain: float) -> Match:
    """In a bare corridor a pose that hangs back always scores more, for seeing less that is new.
    So a rival must also be pinned down in the direction in which it differs."""
    if rival.score <= held.score + gain:
        return held
    change = rival.pose.relative_to(held.pose)
    way = np.array([rival.pose.x - held.pose.x, rival.pose.y - held.pose.y])
    grip = rival.information[:2, :2]
    is_pinned = way @ grip @ way > MIN_GRIP * (way @ way) * np.trace(grip)
    return rival if is_pinned or abs(change.yaw) > OTHER_HEADING_RAD else held


def _size(motion: Pose) -> float:
    return math.hypot(motion.x, motion.y) + LEVER_M * abs(motion.yaw)
