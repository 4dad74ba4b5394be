"""The people that one robot's camera has recognised. Time is an argument."""

import math
from collections import deque
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from veto_common.geometry import Floats
from veto_common.merged_tracks import COLUMNS

SAME_PERSON_M = 0.6
TRACKS_KEPT = 100
SAME_MOMENT_S, SILENT_S = 0.4, 0.5
STANDING_LIFE_S = 5.0
"""Photos of a still view are two seconds apart, and the detector takes its time."""
RADIUS_M = 0.25


class _Standing(NamedTuple):
    x: float
    y: float
    sightings: int
    seen_at: float


class CameraPeople:
    """The detector's answer comes too late to show someone who walks. So it only vouches for the
    laser's track at that place, and that track is passed on from then on."""

    def __init__(self) -> None:
        self._tracks = deque[tuple[float, float, dict[int, Floats]]](maxlen=TRACKS_KEPT)
        self._vouched: set[int] = set()
        self._standing: list[_Standing] = []

    def hear(self, tracks: Any, stamp: float, now: float) -> None:
        rows = np.reshape(tracks.rows[: len(tracks.rows) // COLUMNS * COLUMNS], (-1, COLUMNS))
        by_id = dict(zip(tracks.ids, rows, strict=False))
        self._tracks.append((stamp, now, by_id))
        self._vouched &= by_id.keys()

    def see(self, places: Sequence[Floats], stamp: float, now: float) -> None:
        """Takes the people in one photo."""
        near = [each for each in self._tracks if abs(each[0] - stamp) < SAME_MOMENT_S]
        then = min(near, key=lambda each: abs(each[0] - stamp))[2] if near else {}
        standing = []
        for place in places:
            gaps = {key: math.dist(row[:2], place) for key, row in then.items()}
            if gaps and min(gaps.values()) < SAME_PERSON_M:
                self._vouched.add(min(gaps, key=lambda key: gaps[key]))
                continue
            before = (
                it.sightings for it in self._standing if math.dist(it[:2], place) < SAME_PERSON_M
            )
            standing.append(_Standing(place[0], place[1], max(before, default=0) + 1, now))
        self._standing = standing

    def see_the_same(self, now: float) -> None:
        """For a photo that is just like the last."""
        self._standing = [each._replace(seen_at=now) for each in self._standing]

    @property
    def is_undecided(self) -> bool:
        return any(each.sightings < 2 for each in self._standing)

    def rows(self, now: float) -> Floats:
        """As in a Tracks message. Someone with no track must be in two photos."""
        _, heard_at, tracks = self._tracks[-1] if self._tracks else (0.0, -math.inf, {})
        rows = [tracks[key] for key in self._vouched & tracks.keys() if now - heard_at < SILENT_S]
        rows += [
            np.array([x, y, 0, 0, RADIUS_M])
            for x, y, sightings, seen_at in self._standing
            if sightings > 1 and now - seen_at < STANDING_LIFE_S
        ]
        return np.reshape(rows, (-1, COLUMNS))
