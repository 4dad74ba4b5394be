"""One robot's pose in the map, from its odometry and its laser, and how sure that is."""

import math
from collections import deque
from collections.abc import Iterator, Sequence

import numpy as np

from veto_common.geometry import Floats, Pose, clamp
from veto_common.places import LOST_BELOW
from veto_common.readings import Fan
from veto_mapping.localization.finder import Sighting, find
from veto_mapping.localization.hits import MIN_HITS, Hits, hits_of
from veto_mapping.localization.matching import Belief, Match, follow, look_around, refine
from veto_mapping.localization.surface_map import SurfaceMap

START_SPREAD = (0.3, 0.3, 0.1)
MAP_ERROR = np.diag(np.square((0.02, 0.02, 0.005)))
ANYWHERE = np.diag((100.0**2, 100.0**2, math.pi**2 / 3))

STILL_M, STILL_RAD = 0.02, 0.01
STILL_EVERY = 5
"""A robot that stands still is matched on one scan in this many."""
TRAIL_STEP_M, TRAIL_STEP_RAD = 0.5, 0.6
TRAIL_LENGTH = 24

GOOD_AGREEMENT, POOR_AGREEMENT = 0.85, 0.4
SMOOTHING = 0.3
UNTESTED = 0.5
"""The trust in a given pose that the map has nothing to say about."""
SURE_SPREAD_M, LOST_SPREAD_M = 0.25, 1.0
RESUME_WITHIN_M = 1.0

LOOK_BELOW = 0.6
LOOK_EVERY = 10
LOOK_GAIN, FIRST_LOOK_GAIN = 0.15, 0.03
"""How much better a pose nearby must fit before the robot jumps to it."""
SEARCH_EVERY = 50
"""A lost robot that does not move is searched for again after this many scans."""


class Tracker:
    """Call `move` and `see` with each scan, and `search` whenever there is time to spare."""

    def __init__(self, pose: Pose, odom: Pose, epoch: int, is_placed: bool = True) -> None:
        """Unless the robot `is_placed`, `pose` is only where to show it until it is found."""
        self._odom, self._epoch = odom, epoch
        self._belief = Belief.around(pose, START_SPREAD)
        self._trail: deque[Sighting] = deque(maxlen=TRAIL_LENGTH)
        self._sighting: Sighting | None = None
        self.reset(pose)
        if not is_placed:
            self._lose()
            self._is_new, self._lost_for_m = False, math.inf

    @property
    def pose(self) -> Pose:
        step, scale = self._step, self._belief.scale
        return self._belief.pose.compose(Pose(step.x * scale, step.y * scale, step.yaw))

    @property
    def map_from_odom(self) -> Pose:
        return self.pose.compose(self._odom.inverse())

    @property
    def covariance(self) -> Floats:
        """Of x, y and yaw."""
        if self.is_lost:
            return ANYWHERE
        return self._belief.moved(self._step).covariance[:3, :3] + MAP_ERROR

    @property
    def confidence(self) -> float:
        """0 to 1, and under LOST_BELOW while the robot is lost."""
        if self.is_lost or self._is_new:
            return 0.0
        vagueness = (self._belief.spread_m - SURE_SPREAD_M) / (LOST_SPREAD_M - SURE_SPREAD_M)
        return min(self._trust, 1 - (1 - LOST_BELOW) * max(vagueness, 0.0)) * self._freshness

    def reset(self, pose: Pose) -> None:
        """Start again from a rough pose."""
        self._settle(self._belief.placed(pose, START_SPREAD), self._odom, UNTESTED)
        self._is_new = True
        self._trail.clear()

    def move(self, odom: Pose, epoch: int) -> None:
        if epoch == self._epoch:
            self._odom = odom
            return
        # The odometry has a new origin, and the robot may have rolled on unseen.
        pose, was_lost = self.pose, self.is_lost
        self._odom, self._epoch = odom, epoch
        self.reset(pose)
        if was_lost:
            self._lose()
            self._is_new, self._lost_for_m = False, math.inf

    def see(self, surfaces: SurfaceMap, fans: Sequence[Fan]) -> None:
        """Correct the pose with scans taken where the robot last moved to."""
        step = self._step
        self._skipped += 1
        self._since_look += 1
        self._since_search += 1
        if (
            _is_within(step, STILL_M, STILL_RAD)
            and not self._is_new
            and self._skipped < STILL_EVERY
        ):
            return
        self._skipped, self._freshness = 0, 1.0
        hits = hits_of(fans)
        if len(hits) < MIN_HITS:
            self._coast()
        else:
            self._note(
                Sighting(self._odom, hits, self._sighting.number + 1 if self._sighting else 0)
            )
            (self._try_to_resume if self.is_lost else self._track)(surfaces, hits)
        if not self.is_lost and (self._trust < LOST_BELOW or self._belief.spread_m > LOST_SPREAD_M):
            self._lose()

    def see_nothing(self) -> None:
        """Note that a scan is overdue."""
        self._freshness *= 1 - SMOOTHING

    def search(self, surfaces: SurfaceMap) -> bool:
        """Spend a few milliseconds on finding a lost robot. False if there was nothing to do."""
        if self._search is None:
            if not self.is_lost or self._sighting is None or self._since_search < SEARCH_EVERY:
                return False
            self._since_search = 0
            self._search = self._find(surfaces, self._sighting)
        if not next(self._search, False):
            self._search = None
        return True

    @property
    def _step(self) -> Pose:
        """The odometry since the belief."""
        return self._odom.relative_to(self._belief_odom)

    def _settle(self, belief: Belief, odom: Pose, trust: float) -> None:
        self._belief, self._belief_odom, self._trust = belief, odom, trust
        self.is_lost, self._freshness = False, 1.0
        self._search: Iterator[bool] | None = None
        self._skipped = self._since_look = self._since_search = 0

    def _lose(self) -> None:
        self.is_lost, self._lost_for_m, self._since_search = True, 0.0, SEARCH_EVERY
        self._hunches: list[tuple[Belief, Pose]] = []

    def _coast(self) -> None:
        step = self._step
        self._belief, self._belief_odom = self._belief.moved(step), self._odom
        if self.is_lost:
            self._lost_for_m += math.hypot(step.x, step.y) + abs(step.yaw) / 2

    def _note(self, sighting: Sighting) -> None:
        self._sighting = sighting
        if not self._trail or _is_apart(sighting, self._trail[0]):
            self._trail.appendleft(sighting)
            self._since_search = SEARCH_EVERY

    def _track(self, surfaces: SurfaceMap, hits: Hits) -> None:
        expected = self._belief.moved(self._step)
        match = follow(surfaces, hits, self._belief, self._step)
        is_poor = match.on_surface < LOOK_BELOW * match.known
        if self._is_new or (is_poor and self._since_look >= LOOK_EVERY):
            match = self._look_around(surfaces, hits, expected, match)
        self.last = match
        verdict = _verdict(match)
        weight = min(1.0, 2 * match.known) * (1.0 if self._is_new else SMOOTHING)
        self._trust += (verdict - self._trust) * weight
        # A fit that is not believed must not drag the pose away.
        self._belief = match.belief if verdict > 0 else expected
        self._belief_odom, self._is_new = self._odom, False

    def _look_around(
        self, surfaces: SurfaceMap, hits: Hits, expected: Belief, current: Match
    ) -> Match:
        self._since_look = 0
        best = max(
            look_around(surfaces, hits, expected),
            key=lambda rival: rival.merit - 0.05 * rival.belief.pose.distance_to(expected.pose),
            default=current,
        )
        gain = FIRST_LOOK_GAIN if self._is_new else LOOK_GAIN
        if best.merit <= current.merit + gain or _verdict(best) <= 0.6:
            return current
        # What the scan leaves open, as along a corridor, stays as it was expected.
        nearer = refine(
            surfaces, hits, expected.placed(expected.pose, START_SPREAD), best.belief.pose
        )
        return nearer if nearer.merit > best.merit - FIRST_LOOK_GAIN else best

    def _try_to_resume(self, surfaces: SurfaceMap, hits: Hits) -> None:
        """The view may only have been blocked."""
        self._coast()
        if self._lost_for_m < RESUME_WITHIN_M and self._belief.spread_m < LOST_SPREAD_M:
            match = refine(surfaces, hits, self._belief)
            if match.agreement > GOOD_AGREEMENT and match.on_surface > LOOK_BELOW:
                self._settle(match.belief, self._odom, UNTESTED)

    def _find(self, surfaces: SurfaceMap, newest: Sighting) -> Iterator[bool]:
        older = list(self._trail)
        if older and not _is_apart(newest, older[0]):
            del older[0]
        hunches = [belief.moved(newest.odom.relative_to(odom)) for belief, odom in self._hunches]
        work = find(surfaces, [newest, *older], hunches)
        try:
            while True:
                next(work)
                yield True
        except StopIteration as finished:
            finding = finished.value
        self.finding = finding, newest
        self._hunches = [(one.newest.belief, newest.odom) for one in finding.hypotheses]
        if finding.is_certain:
            self._catch_up(surfaces, finding.hypotheses[0].newest.belief, newest)

    def _catch_up(self, surfaces: SurfaceMap, belief: Belief, then: Sighting) -> None:
        """Bring a belief about an earlier sighting along the trail to the newest."""
        ...
        since = []
        for sighting in self._trail:
            if sighting.number <= then.number:
                break
            since.append(sighting)
        odom = then.odom
        for sighting in (*reversed(since), self._sighting):
            match = follow(surfaces, sighting.hits, belief, sighting.odom.relative_to(odom))
            belief, odom = match.belief, sighting.odom
        if _verdict(match) > UNTESTED:
            self._settle(belief, odom, _verdict(match))


def _verdict(match: Match) -> float:
    return clamp((match.agreement - POOR_AGREEMENT) / (GOOD_AGREEMENT - POOR_AGREEMENT), 0.0, 1.0)


def _is_within(step: Pose, metres: float, radians: float) -> bool:
    return math.hypot(step.x, step.y) < metres and abs(step.yaw) < radians


def _is_apart(one: Sighting, other: Sighting) -> bool:
    return not _is_within(one.odom.relative_to(other.odom), TRAIL_STEP_M, TRAIL_STEP_RAD)
