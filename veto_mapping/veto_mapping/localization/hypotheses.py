"""Weighing the places where a robot may be against its trail, and against each other."""

from collections.abc import Sequence
from typing import NamedTuple

from veto_common.geometry import clamp
from veto_mapping.localization.hits import Hits
from veto_mapping.localization.matching import Belief, Match, follow, refine
from veto_mapping.localization.surface_map import SurfaceMap
from veto_mapping.localization.trail import Sighting, is_within

PAR, GOOD = 0.55, 0.97
"""Some wrong place nearly always fits a scan as well as the first; the right one, as the second."""
BEYOND_WEIGHT = 0.4
FULL_VIEW_HITS = 50
GIVE_UP = 2.0
ENOUGH = 4.0
LEAD = 2.5
SAME_M, SAME_RAD = 0.75, 0.25
KEPT = 5


class Hypothesis(NamedTuple):
    newest: Match
    evidence: float
    """In scans that fit well, over the stretch of the trail that speaks most for it."""
    scans_fitted: int
    track: list[Match]
    """The fits along that stretch, the newest first."""


def weigh(surfaces: SurfaceMap, trail: Sequence[Sighting], belief: Belief) -> Hypothesis:
    """Track the robot back along its trail for as long as that fits: it may have been put down
    anywhere on it. `belief` is for the first of `trail`, which is the newest."""
    newest = match = refine(surfaces, trail[0].hits, belief)
    most = total = _evidence(match, trail[0].hits)
    track, stretch = [newest], 1
    while (used := len(track)) < len(trail) and total > max(most - GIVE_UP, -GIVE_UP / 4):
        odom, hits, _ = trail[used]
        match = follow(surfaces, hits, match.belief, odom.relative_to(trail[used - 1].odom))
        track.append(match)
        if (total := total + _evidence(match, hits)) > most:
            most, stretch = total, len(track)
    return Hypothesis(newest, most, len(track), track[:stretch])


def ranked(hypotheses: Sequence[Hypothesis]) -> list[Hypothesis]:
    """The few best that are distinct places, the best first."""
    kept: list[Hypothesis] = []
    for one in sorted(hypotheses, key=lambda one: (-one.evidence, -one.newest.merit)):
        if not any(_tracks_meet(one, other) for other in kept):
            kept.append(one)
            if len(kept) == KEPT:
                break
    return kept


def is_decided(ranking: Sequence[Hypothesis]) -> bool:
    """The first has enough behind it to rule out that the robot is off the map, or elsewhere."""
    best, rival = [*(one.evidence for one in ranking), 0.0, 0.0][:2]
    return best >= max(ENOUGH, rival + LEAD)


def _tracks_meet(one: Hypothesis, other: Hypothesis) -> bool:
    """A place a little further along a bare corridor borrows the true one's past."""
    return any(
        is_within(mine.belief.pose.relative_to(theirs.belief.pose), SAME_M, SAME_RAD)
        for mine, theirs in zip(one.track, other.track, strict=False)
    )


def _evidence(match: Match, hits: Hits) -> float:
    """What one scan says for a place, from -1 to 1. Beams into unknown space say nothing, and all
    good fits count alike, lest the map's noise decide between places that look the same."""
    telling = match.known - (1 - BEYOND_WEIGHT) * match.beyond
    fit = (match.on_surface - match.through) / max(telling, 1e-9)
    view = min(1.0, len(hits) / FULL_VIEW_HITS)
    return view * telling * clamp((fit - PAR) / (GOOD - PAR), -1.0, 1.0)
