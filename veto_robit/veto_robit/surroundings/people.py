"""Tells people from other moving things, by their legs. The gate does not depend on it: it keeps
clear of whatever moves."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from veto_common.geometry import Floats, clamp
from veto_robit.surroundings.tracker import RANGE_M, Track, Tracker
from veto_robit.surroundings.view import View, distances

BREAK_M = 0.04
"""Between the ends of neighbouring beams, beyond the beams' own spacing."""
THINNEST_M, THICKEST_M = 0.045, 0.26
BOTH_LEGS_M = 0.38
"""Two legs that touch look like one thing, of up to this size."""
STRIDE_M = 0.55
"""The furthest that a leg is from the middle of its track."""
TWO_LEGS, ONE_LEG, NO_LEG = 2.0, 0.5, -1.5
ONE_LEG_AT_MOST = 1.5
"""A ball or a pole on wheels shows one leg for ever, so that alone is never enough."""
ENOUGH, MOST = 2.0, 8.0
WALKING = 0.3
"""In m/s. Whoever has never gone faster may be a chair that was nudged."""
STANDING_M = 0.3
OUT_OF_SIGHT_S = 0.5
MAX_STANDING = 32
DARK_SHARE = 0.1
"""Some lasers give no reading where nothing is in range. The gate's tracker takes nothing on trust,
so it misses whoever walks before such beams. Past this share of them, a second tracker is used."""
OWN_IDS = 2**30


@dataclass
class _Evidence:
    track: Track
    points: float = 0.0
    is_person: bool = False


class People:
    """In the odometry frame."""

    def __init__(self) -> None:
        self._tracked: dict[int, _Evidence] = {}
        self._standing: list[Track] = []
        """People whose tracks have ended, while their legs are still there."""
        self._own_tracker: Tracker | None = None

    @property
    def current(self) -> list[Track]:
        return [each.track for each in self._tracked.values() if each.is_person] + self._standing

    def see(self, laser: int, view: View, tracks: Sequence[Track]) -> None:
        """`tracks` are the gate's, after this view."""
        is_dark = np.isnan(view.ranges)
        if not self._own_tracker and is_dark.mean() > DARK_SHARE:
            self._own_tracker = Tracker(OWN_IDS)
        if self._own_tracker:
            clear_to = np.where(is_dark, 2 * RANGE_M, view.clear_to)
            self._own_tracker.see(laser, replace(view, clear_to=clear_to))
            tracks = self._own_tracker.tracks
        alive = {track.id for track in tracks}
        for key in self._tracked.keys() - alive:
            if (ended := self._tracked.pop(key)).is_person and ended.track.speed < WALKING:
                ended.track.vx = ended.track.vy = 0.0
                self._standing.append(ended.track)
        if not tracks and not self._standing:
            return
        middles, sizes = _parts_in(view)
        is_leg = (sizes > THINNEST_M) & (sizes < THICKEST_M)
        places = np.array([(track.x, track.y) for track in tracks]).reshape(-1, 2)
        apart = distances(places, middles)
        for track, row in zip(tracks, apart, strict=True):
            evidence = self._tracked.setdefault(track.id, _Evidence(track))
            if track.seen_at == view.at:
                is_own = (row < STRIDE_M) & (row <= apart.min(axis=0))
                legs = int(np.count_nonzero(is_own & is_leg))
                self._weigh(evidence, legs, float(sizes[row < STANDING_M].max(initial=0.0)))
        self._keep_standing(middles[(sizes > THINNEST_M) & (sizes < BOTH_LEGS_M)], view.at)

    def _weigh(self, evidence: _Evidence, legs: int, widest: float) -> None:
        track = evidence.track
        if widest > BOTH_LEGS_M and legs < 2:
            evidence.points += NO_LEG
        elif legs >= 2:
            evidence.points += TWO_LEGS
        elif evidence.points < ONE_LEG_AT_MOST or evidence.is_person:
            evidence.points += ONE_LEG * legs
        evidence.points = clamp(evidence.points, -MOST, MOST)
        for person in self._standing:
            # Someone who stood here has set off again.
            if track.is_confirmed and math.dist(track.began, (person.x, person.y)) < STRIDE_M:
                self._standing.remove(person)
                evidence.points, evidence.is_person = MOST, True
                break
        if evidence.is_person:
            evidence.is_person = evidence.points > 0
        else:
            walks = track.is_confirmed and track.speed > WALKING
            evidence.is_person = walks and evidence.points >= ENOUGH

    def _keep_standing(self, legs: Floats, now: float) -> None:
        for person in self._standing:
            if (np.hypot(*(legs - (person.x, person.y)).T) < STANDING_M).any():
                person.seen_at = now
        in_sight = [each for each in self._standing if now - each.seen_at < OUT_OF_SIGHT_S]
        self._standing = in_sight[-MAX_STANDING:]


def _parts_in(view: View) -> tuple[Floats, Floats]:
    """The middles and the sizes of the unbroken stretches of a scan."""
    beams, points = view.hits(RANGE_M)
    if not len(beams):
        return np.empty((0, 2)), np.empty(0)
    spacing = view.ranges[beams] * view.step
    steps = np.hypot(*np.diff(points, axis=0, prepend=np.inf).T)
    firsts = np.flatnonzero(steps > BREAK_M + 2 * spacing)
    lasts = np.append(firsts[1:], len(beams)) - 1
    counts = lasts - firsts + 1
    sizes = np.hypot(*(points[lasts] - points[firsts]).T) + spacing[firsts]
    return np.add.reduceat(points, firsts) / counts[:, None], sizes
