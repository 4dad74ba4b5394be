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
SEARCH_POINTS = 80
USELESS_FIT = 0.12
CARRIED_FIT, CARRIED_CONFLICT = 0.35, 0.15


class Step(NamedTuple):
    """How the robot got from its last key view to this one."""

    motion: Pose
    information: Floats
    """Along the axes of the last key view."""


class Follower:
    def __init__(self, first: View) -> None:
        self.pose = self._key_pose = Pose()
        self.fit = self._usual_fit = 1.0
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
        self._usual_fit += 0.2 * (self.fit - self._usual_fit)
        self._velocity = self.pose.relative_to(before)

    def wants_key(self, view: View) -> bool:
        moved = self.since_key
        if math.hypot(moved.x, moved.y) > KEY_M or abs(moved.yaw) > KEY_RAD:
            return True
        if self.fit > KEY_BELOW_FIT or view.is_blank:
            return False
        # Without odometry, only new surfaces can show that the robot moves at all.
        is_stuck = self.fit < USELESS_FIT and not self._has_odometry
        return _size(moved) > KEY_LEAST_M or is_stuck or self._keys[-1][0].is_blank

    def was_carried(self, view: View) -> bool:
        """People only shorten beams, and an opened door only lengthens them. This is both."""
        if self.fit > CARRIED_FIT or view.is_blank:
            return False
        key, moved = self._keys[-1][0], self.since_key
        return (
            key.sees_through(moved.apply(view.points)) > CARRIED_CONFLICT
            and view.sees_through(moved.inverse().apply(key.points)) > CARRIED_CONFLICT
        )

    def add_key(self, view: View) -> Step:
        """Keep `view`, which was the last to be followed."""
        motion = self.since_key
        axes = turned_axes(self._key_pose.yaw)
        information = axes.T @ self._information @ axes + information_of(*self._spread(motion))
        self._key_pose = self.pose
        self._keys.append((view, self.pose))
        self._patch = Patch(list(self._keys))
        return Step(motion, information)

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
                best = match if match.score > best.score + RIVAL_GAIN else best
        if best.fit < POOR_FIT * self._usual_fit and len(surfaces.rows):
            points = view.points[:: math.ceil(len(view.points) / SEARCH_POINTS)]
            reach = min(0.5 + 2 * math.hypot(motion.x, motion.y), 3.0)
            turn = 0.5 + abs(motion.yaw)
            around = self.pose.compose(motion)
            for found in self._patch.pyramid.search(points, around, reach, turn, best.fit):
                match = surfaces.align(view.cloud, found.pose, 0.05, spread)
                best = match if match.score > best.score + SEARCH_GAIN else best
        return best


def _size(motion: Pose) -> float:
    return math.hypot(motion.x, motion.y) + LEVER_M * abs(motion.yaw)
