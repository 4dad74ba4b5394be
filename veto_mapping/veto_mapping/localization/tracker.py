"""One robot's pose in the map, from its odometry and its laser, and how sure that is."""

import math
from collections.abc import Sequence

import numpy as np

from veto_common.geometry import Floats, Pose
from veto_common.places import LOST_BELOW
from veto_common.readings import Fan
from veto_mapping.localization.finder import Finder
from veto_mapping.localization.hits import MIN_HITS, Hits, hits_of
from veto_mapping.localization.matching import (
    SEARCH_M,
    SEARCH_RAD,
    Belief,
    Match,
    follow,
    look_around,
    refine,
)
from veto_mapping.localization.surface_map import SurfaceMap
from veto_mapping.localization.trail import Trail, is_within

START_SPREAD = (0.25, 0.25, 0.1)
MAP_ERROR = np.diag(np.square((0.02, 0.02, 0.005)))
ANYWHERE = np.diag((100.0**2, 100.0**2, math.pi**2 / 3))

STILL_M, STILL_RAD = 0.02, 0.01
STILL_EVERY = 5
"""A robot that has stood still for this many scans is matched on one in this many."""

SMOOTHING = 0.3
UNTESTED = 0.5
"""The trust in a given pose that the map has nothing to say about."""
SURE_SPREAD_M, LOST_SPREAD_M = 0.15, 0.7
RESUME_WITHIN_M = 1.0

LOOK_BELOW = 0.6
LONGEST_LOOK_GAP = 16
"""In scans. The gap doubles with each look around that does not help."""
LOOK_GAIN, FIRST_LOOK_GAIN = 0.15, 0.01
"""How much better a pose nearby must fit before the robot jumps to it."""


class Tracker:
    """Call `move` and `see` with each scan, and `search` whenever there is time to spare."""

    def __init__(self, pose: Pose, odom: Pose, epoch: int, is_placed: bool = True) -> None:
        """Unless the robot `is_placed`, `pose` is only where to show it until it is found."""
        self._odom, self._epoch = odom, epoch
        self._belief = Belief.around(pose, START_SPREAD)
        self._finder: Finder | None = None
        self._still_for = self._since_look = 0
        self._restart(pose, is_placed)

    @property
    def pose(self) -> Pose:
        """While the robot is lost, this is odometry from where it was last known."""
        return self._belief.ahead(self._step)

    @property
    def map_from_odom(self) -> Pose:
        return self.pose.compose(self._odom.inverse())

    @property
    def is_lost(self) -> bool:
        return self._finder is not None

    @property
    def covariance(self) -> Floats:
        """Of x, y and yaw."""
        if self.is_lost:
            return ANYWHERE
        return np.asarray(self._belief.moved(self._step).covariance[:3, :3] + MAP_ERROR)

    @property
    def confidence(self) -> float:
        """0 to 1, and 0 while the robot is lost or its pose is yet to meet a scan."""
        if self.is_lost or self._is_new:
            return 0.0
        vagueness = (self._belief.spread_m - SURE_SPREAD_M) / (LOST_SPREAD_M - SURE_SPREAD_M)
        return min(self._trust, 1 - (1 - LOST_BELOW) * max(vagueness, 0.0)) * self._freshness

    def reset(self, pose: Pose) -> None:
        """Start again from a rough pose."""
        self._restart(pose, is_placed=True)

    def move(self, odom: Pose, epoch: int) -> None:
        if epoch == self._epoch:
            self._odom = odom
        else:
            # The odometry has a new origin, and the robot may have rolled on unseen.
            pose, self._odom, self._epoch = self.pose, odom, epoch
            self._restart(pose, not self.is_lost)

    def see(self, surfaces: SurfaceMap, fans: Sequence[Fan]) -> None:
        """Correct the pose with scans taken where the robot last moved to."""
        self._since_look += 1
        self._freshness = 1.0
        self._still_for = self._still_for + 1 if is_within(self._step, STILL_M, STILL_RAD) else 0
        if self._still_for > STILL_EVERY and self._still_for % STILL_EVERY and not self._is_new:
            return
        hits = hits_of(fans)
        if len(hits) < MIN_HITS:
            self._coast()
        else:
            self._trail.add(self._odom, hits)
            (self._try_to_resume if self.is_lost else self._track)(surfaces, hits)
        if not self.is_lost and (self._trust < LOST_BELOW or self._belief.spread_m > LOST_SPREAD_M):
            self._finder, self._lost_for_m = Finder(self._trail), 0.0

    def see_nothing(self) -> None:
        """Note that a scan is overdue."""
        self._freshness *= 1 - SMOOTHING

    def search(self, surfaces: SurfaceMap) -> bool:
        """Spend a few milliseconds on finding a lost robot. False if there was nothing to do."""
        if self._finder is None or not self._finder.work(surfaces):
            return False
        if found := self._finder.found:
            match, odom = found
            self._settle(match.belief, odom, match.verdict)
        return True

    @property
    def _step(self) -> Pose:
        """The odometry since the belief."""
        return self._odom.relative_to(self._belief_odom)

    def _restart(self, pose: Pose, is_placed: bool) -> None:
        self._trail = Trail()
        self._settle(self._belief.placed(pose, START_SPREAD), self._odom, UNTESTED)
        self._is_new = is_placed
        if not is_placed:
            self._finder = Finder(self._trail)

    def _settle(self, belief: Belief, odom: Pose, trust: float) -> None:
        self._belief, self._belief_odom, self._trust = belief, odom, trust
        self._finder = None
        self._is_new, self._freshness, self._lost_for_m = False, 1.0, math.inf
        self._still_for, self._since_look, self._look_gap = 0, 0, 1

    def _coast(self) -> None:
        step = self._step
        self._belief, self._belief_odom = self._belief.moved(step), self._odom
        self._lost_for_m += math.hypot(step.x, step.y) + abs(step.yaw) / 2

    def _track(self, surfaces: SurfaceMap, hits: Hits) -> None:
        expected = self._belief.moved(self._step)
        match = follow(surfaces, hits, self._belief, self._step)
        if self._is_new or (_is_poor(match) and self._since_look >= self._look_gap):
            self._since_look, self._look_gap = 0, min(2 * self._look_gap, LONGEST_LOOK_GAP)
            match = self._look_around(surfaces, hits, expected, match)
            if not match.is_clean and not is_within(self._step, SEARCH_M / 2, SEARCH_RAD / 2):
                # The odometry has leapt, as it does when it catches up after a stall.
                match = self._look_around(surfaces, hits, self._belief, match)
        if not _is_poor(match):
            self._look_gap = 1
        weight = min(1.0, 2 * match.known) * (1.0 if self._is_new else SMOOTHING)
        self._trust += (match.verdict - self._trust) * weight
        # A fit that is not believed must not drag the pose away.
        is_believed = match.verdict and match.on_surface * len(hits) >= MIN_HITS / 2
        self._belief = match.belief if is_believed else expected
        self._belief_odom, self._is_new = self._odom, False

    def _look_around(
        self, surfaces: SurfaceMap, hits: Hits, expected: Belief, current: Match
    ) -> Match:
        best = look_around(surfaces, hits, expected)
        if not best or not best.beats(current, FIRST_LOOK_GAIN if self._is_new else LOOK_GAIN):
            return current
        # What the scan leaves open, as along a corridor, stays as it was expected.
        rough = expected.placed(expected.pose, START_SPREAD)
        nearer = refine(surfaces, hits, rough, best.belief.pose)
        return best if best.beats(nearer, 3 * FIRST_LOOK_GAIN) else nearer

    def _try_to_resume(self, surfaces: SurfaceMap, hits: Hits) -> None:
        """The view may only have been blocked."""
        self._coast()
        if self._lost_for_m < RESUME_WITHIN_M and self._belief.spread_m < LOST_SPREAD_M:
            match = refine(surfaces, hits, self._belief)
            if match.verdict == 1 and match.on_surface > LOOK_BELOW:
                self._settle(match.belief, self._odom, UNTESTED)


def _is_poor(match: Match) -> bool:
    return match.on_surface < LOOK_BELOW * match.known
