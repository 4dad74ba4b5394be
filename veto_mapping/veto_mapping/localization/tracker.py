"""One robot's pose in the map, from its odometry and its laser."""

import math
from collections.abc import Sequence

import numpy as np

from veto_common.geometry import Floats, Pose, clamp
from veto_common.readings import Fan
from veto_mapping.localization.matching import Hits, Match, refine, search
from veto_mapping.localization.surface_map import SurfaceMap

MAX_RANGE_M = 25.0
MAX_HITS = 150
MIN_HITS = 10

START_SPREAD = (0.15, 0.15, 0.06)
CANDIDATE_SPREAD = (0.08, 0.08, 0.02)
# Odometry's error grows as a random walk: variances per metre driven and per radian turned.
DRIFT_PER_M = (0.05**2, 0.05**2, 0.04**2)
DRIFT_PER_RAD = (0.02**2, 0.02**2, 0.07**2)
DRIFT_PER_SCAN = (0.003**2, 0.003**2, 0.002**2)

STILL_M, STILL_RAD = 0.02, 0.01
STILL_EVERY = 5
"""A robot that stands still is matched on one scan in this many."""
GOOD_FIT, POOR_FIT = 0.8, 0.2
SEARCH_BELOW_FIT = 0.6
SEARCH_EVERY = 15
SEARCH_GAIN = 0.15
"""How much better another pose must fit before the robot jumps to it."""
FIRST_SEARCH_GAIN = 0.04
SMOOTHING = 0.3


class Tracker:
    def __init__(self, pose: Pose, odom: Pose, epoch: int) -> None:
        self._odom, self._epoch = odom, epoch
        self.reset(pose)

    @property
    def map_from_odom(self) -> Pose:
        return self.pose.compose(self._odom.inverse())

    def reset(self, pose: Pose) -> None:
        """Start again from a rough pose."""
        self.pose = self._matched_at = pose
        self.confidence = 0.0
        self.covariance: Floats = np.diag(np.square(START_SPREAD))
        self._is_new = True
        self._skipped = self._since_search = 0

    def move(self, odom: Pose, epoch: int) -> None:
        step = odom.relative_to(self._odom)
        if epoch != self._epoch:
            # The odometry has a new origin, and the robot may have rolled on unseen.
            self.reset(self.pose)
        else:
            before, self.pose = self.pose, self.pose.compose(step)
            swing = np.eye(3)
            swing[:2, 2] = before.y - self.pose.y, self.pose.x - before.x
            drift = np.multiply(DRIFT_PER_M, math.hypot(step.x, step.y))
            drift += np.multiply(DRIFT_PER_RAD, abs(step.yaw))
            self.covariance = swing @ self.covariance @ swing.T + np.diag(drift)
        self._odom, self._epoch = odom, epoch

    def see(self, surfaces: SurfaceMap, fans: Sequence[Fan]) -> None:
        """Correct the pose with scans taken where the robot last moved to."""
        moved = self.pose.relative_to(self._matched_at)
        is_still = math.hypot(moved.x, moved.y) < STILL_M and abs(moved.yaw) < STILL_RAD
        self._skipped += 1
        self._since_search += 1
        if is_still and not self._is_new and self._skipped < STILL_EVERY:
            return
        self._skipped = 0
        hits = _hits(fans)
        if len(hits) < MIN_HITS:
            self.see_nothing()
            return
        match = refine(surfaces, hits, self.pose, self.covariance + np.diag(DRIFT_PER_SCAN))
        if self._is_new or (match.fit < SEARCH_BELOW_FIT and self._since_search >= SEARCH_EVERY):
            match = self._look_around(surfaces, hits, match)
        self.pose = self._matched_at = match.pose
        self.covariance = match.covariance
        sure = clamp((match.fit - POOR_FIT) / (GOOD_FIT - POOR_FIT), 0.0, 1.0)
        self.confidence += (sure - self.confidence) * (1.0 if self._is_new else SMOOTHING)
        self._is_new = False

    def see_nothing(self) -> None:
        """Note that a scan is overdue or shows nothing to match."""
        self.confidence *= 1 - SMOOTHING

    def _look_around(self, surfaces: SurfaceMap, hits: Hits, current: Match) -> Match:
        self._since_search = 0
        spread = np.diag(np.square(CANDIDATE_SPREAD))
        rivals = [
            refine(surfaces, hits, pose, spread) for pose in search(surfaces, hits, self.pose)
        ]
        best = max(rivals, key=lambda rival: rival.fit - 0.05 * rival.pose.distance_to(self.pose))
        gain = FIRST_SEARCH_GAIN if self._is_new else SEARCH_GAIN
        return best if best.fit > max(current.fit + gain, 2 * POOR_FIT) else current


def _hits(fans: Sequence[Fan]) -> Hits:
    points = np.vstack([np.empty((0, 2)), *(fan.hits(MAX_RANGE_M) for fan in fans)])
    hits = points[:, 0] + 1j * points[:, 1]
    hits = hits[np.isfinite(hits)]
    if len(hits) > MAX_HITS:
        hits = hits[np.arange(MAX_HITS) * len(hits) // MAX_HITS]
    return np.asarray(hits, dtype=np.complex128)
