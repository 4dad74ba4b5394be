"""Finding a robot anywhere in a map, from the scans of its last few metres."""

import math
from collections.abc import Generator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from veto_common.geometry import Pose, clamp, wrap_angle
from veto_mapping.localization.hits import Hits, at_most
from veto_mapping.localization.matching import (
    CANDIDATE_SPREAD,
    SEARCH_HITS,
    Belief,
    Match,
    follow,
    refine,
)
from veto_mapping.localization.surface_map import SurfaceMap
from veto_mapping.matching.search import Candidate

MIN_SCORE = 0.35
SCORE_MARGIN = 0.2
"""A place whose coarse score is this far behind the best is no rival."""
CLOSE_MARGIN = 0.05
PER_TILE = 48
TILE_BUDGET = 6_000_000
MAX_HYPOTHESES = 2000
FITS_A_SLICE = 25

PAR, GOOD = 0.55, 0.9
FULL_VIEW_HITS = 50
GIVE_UP = 2.0
ENOUGH = 4.0
LEAD = 2.5
SAME_M, SAME_RAD = 0.75, 0.25


class Sighting(NamedTuple):
    odom: Pose
    hits: Hits
    number: int


@dataclass(frozen=True, eq=False)
class Hypothesis:
    newest: Match
    evidence: float
    """In scans that fit well, over the stretch of the trail that speaks most for it."""


@dataclass(frozen=True)
class Finding:
    hypotheses: list[Hypothesis]
    """Distinct places, the best first."""
    is_complete: bool
    """False if places that look as good were left out."""

    @property
    def is_certain(self) -> bool:
        if not self.hypotheses or not self.is_complete:
            return False
        best, *rivals = self.hypotheses
        rival = max(rivals[0].evidence, 0.0) if rivals else 0.0
        return best.evidence >= max(ENOUGH, rival + LEAD)


def find(
    surfaces: SurfaceMap, trail: Sequence[Sighting], hunches: Sequence[Belief]
) -> Generator[None, None, Finding]:
    """Yields after each few milliseconds of work. `trail` has the newest sighting first, and
    `hunches` are places for that one which are weighed whatever the search says."""
    candidates, left_out = yield from _candidates(surfaces, trail[0].hits)
    beliefs = [*hunches, *(Belief.around(pose, CANDIDATE_SPREAD) for pose, _ in candidates)]
    weighed: list[Hypothesis] = []
    fits = 0
    for belief in beliefs:
        hypothesis, used = _weigh(surfaces, trail, belief)
        weighed.append(hypothesis)
        if (fits := fits + used) >= FITS_A_SLICE:
            fits = 0
            yield
    is_complete = not candidates or left_out < candidates[0].score - CLOSE_MARGIN
    return Finding(_distinct(weighed), is_complete)


def evidence_of(match: Match, hits: Hits) -> float:
    """What one scan says for a place, up to 1. Beams into unknown space say nothing, and all good
    fits count alike, lest the map's noise decide between places that look the same."""
    fit = (match.on_surface - match.through) / max(match.known, 1e-9)
    view = min(1.0, len(hits) / FULL_VIEW_HITS)
    return view * match.known * clamp((fit - PAR) / (GOOD - PAR), -1.0, 1.0)


def _candidates(
    surfaces: SurfaceMap, hits: Hits
) -> Generator[None, None, tuple[list[Candidate], float]]:
    """The places that suit one scan, best first, and the best score that one left out may have."""
    points = at_most(hits, SEARCH_HITS)[:, :2]
    found: list[Candidate] = []
    floor, left_out = MIN_SCORE, 0.0
    for tile in surfaces.tiles:
        here = surfaces.pyramid.search(
            points, tile, surfaces.tile_reach_m, math.pi, floor, PER_TILE, SCORE_MARGIN, TILE_BUDGET
        )
        if here:
            found += here
            floor = max(floor, here[0].score - SCORE_MARGIN)
        if len(here) == PER_TILE:
            left_out = max(left_out, here[-1].score)
        yield
    found = sorted((one for one in found if one.score >= floor), key=lambda one: -one.score)
    if len(found) > MAX_HYPOTHESES:
        left_out = max(left_out, found[MAX_HYPOTHESES].score)
    return found[:MAX_HYPOTHESES], left_out


def _weigh(
    surfaces: SurfaceMap, trail: Sequence[Sighting], belief: Belief
) -> tuple[Hypothesis, int]:
    """Track the robot back along its trail for as long as that fits: it may have been put down
    anywhere on it. Also returns how many scans that took."""
    newest = match = refine(surfaces, trail[0].hits, belief)
    most = total = evidence_of(match, trail[0].hits)
    used = 1
    while used < len(trail) and total > max(most - GIVE_UP, -GIVE_UP / 4):
        odom, hits, _ = trail[used]
        match = follow(surfaces, hits, match.belief, odom.relative_to(trail[used - 1].odom))
        total += evidence_of(match, hits)
        most, used = max(most, total), used + 1
    return Hypothesis(newest, most), used


def _distinct(hypotheses: list[Hypothesis], count: int = 5) -> list[Hypothesis]:
    kept: list[Hypothesis] = []
    for one in sorted(hypotheses, key=lambda one: (-one.evidence, -one.newest.merit)):
        if not any(_is_same(one.newest.belief.pose, other.newest.belief.pose) for other in kept):
            kept.append(one)
            if len(kept) == count:
                break
    return kept


def _is_same(one: Pose, other: Pose) -> bool:
    return one.distance_to(other) < SAME_M and abs(wrap_angle(one.yaw - other.yaw)) < SAME_RAD
