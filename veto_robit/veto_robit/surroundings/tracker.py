"""Finds what moves in a robot's scans, and follows it. It knows nothing of ROS or of the map.

A hit has moved if an earlier scan saw through its place. Hits that have moved begin a track, and
keep it alive. A track also takes the small still things at its own place, such as the leg that a
walker stands on.
"""

import itertools
import math
from collections import deque
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from veto_common.geometry import Floats
from veto_robit.surroundings.view import Indexes, Mask, View, distances

RANGE_M = 7.0
COMPARED_AFTER_S = (0.15, 0.45, 1.0)
"""The older a view, the slower the things that it shows up."""
MOVED_M, MOVED_PER_M = 0.08, 0.01
SAME_THING_M = 0.12
"""Between the ends of neighbouring beams, beyond the beams' own spacing."""
LARGEST_M = 1.0
SMALLEST_M = 0.04
ONE_BODY_M = 0.55
"""Parts this near to each other, such as two legs, are one thing."""
STILL_PART_M = 0.3
MIN_HITS = 3
"""Fewer come and go on fences, plants and chair legs."""
MAX_TRACKS = 64

PLACE_ERROR_M = 0.07
ACCELERATION = 2.0
FIRST_SPEED_ERROR = 1.3
"""These three are standard deviations."""
UNSEEN_S = 1.0
GLIMPSE_S = 0.25
STILL_S = 4.0
"""A track ends when it has not been seen, has been seen only once, or has stood, for so long."""
FLICKER_S, TRAVELLED_M = 0.45, 0.15
"""One that has got nowhere ends sooner."""


class Part(NamedTuple):
    """A stretch of a scan that may be all or a part of one thing."""

    x: float
    y: float
    radius: float
    hits: float
    moved_hits: float


@dataclass
class Track:
    """A constant-velocity Kalman filter in the odometry frame. Both axes share their variances."""

    id: int
    x: float
    y: float
    radius: float
    seen_at: float
    moved_at: float
    began: tuple[float, float]
    vx: float = 0.0
    vy: float = 0.0
    sightings: int = 1
    has_travelled: bool = False
    place_variance: float = PLACE_ERROR_M**2
    covariance: float = 0.0
    speed_variance: float = FIRST_SPEED_ERROR**2

    @property
    def speed(self) -> float:
        return math.hypot(self.vx, self.vy)

    @property
    def is_confirmed(self) -> bool:
        return self.sightings >= 3 and self.has_travelled

    def place_at(self, now: float) -> tuple[float, float]:
        return self.x + self.vx * (now - self.seen_at), self.y + self.vy * (now - self.seen_at)

    def correct(self, x: float, y: float, now: float) -> None:
        gap = now - self.seen_at
        jolt = ACCELERATION**2 / 10
        expected_x, expected_y = self.place_at(now)
        place = self.place_variance + gap * (
            2 * self.covariance + gap * (self.speed_variance + gap * jolt / 3)
        )
        both = self.covariance + gap * (self.speed_variance + gap * jolt / 2)
        place_gain, speed_gain = (each / (place + PLACE_ERROR_M**2) for each in (place, both))
        self.x = expected_x + place_gain * (x - expected_x)
        self.y = expected_y + place_gain * (y - expected_y)
        self.vx += speed_gain * (x - expected_x)
        self.vy += speed_gain * (y - expected_y)
        self.speed_variance += gap * jolt - speed_gain * both
        self.place_variance, self.covariance = (1 - place_gain) * place, (1 - place_gain) * both
        self.seen_at, self.sightings = now, self.sightings + 1
        self.has_travelled |= math.dist(self.began, (self.x, self.y)) > TRAVELLED_M

    def has_ended(self, now: float) -> bool:
        timeout = UNSEEN_S if self.sightings > 1 else GLIMPSE_S
        still_s = STILL_S if self.has_travelled else FLICKER_S
        return now - self.seen_at > timeout or now - self.moved_at > still_s


class Tracker:
    def __init__(self, first_id: int = 1) -> None:
        self.tracks: list[Track] = []
        self._views: dict[int, deque[View]] = {}
        self._ids = itertools.count(first_id)

    def see(self, laser: int, view: View) -> None:
        now = view.at
        beams, points = view.hits(RANGE_M)
        self.tracks = [track for track in self.tracks if not track.has_ended(now)]
        earlier = self._earlier_views(laser, view)
        if not earlier or not len(points):
            return
        ranges = view.ranges[beams]
        margins = MOVED_M + MOVED_PER_M * ranges
        moved = np.logical_or.reduce([old.saw_past(points, margins) for old in earlier])
        left = self._left(earlier[0], view)
        if self.tracks or moved.any() or len(left):
            self._follow(_parts(points, moved, ranges * view.step, left), now)

    def _earlier_views(self, laser: int, view: View) -> list[View]:
        """Those to compare `view` with, the newest first."""
        views = self._views.setdefault(laser, deque())
        while len(views) > 1 and view.at - views[1].at >= COMPARED_AFTER_S[-1]:
            views.popleft()
        earlier = [
            next((old for old in reversed(views) if view.at - old.at >= age), views[0])
            for age in (COMPARED_AFTER_S if views else ())
        ]
        views.append(view)
        return list(dict.fromkeys(earlier))

    def _left(self, old: View, view: View) -> Floats:
        """Places that something untracked has left. One who walks straight away from the laser
        steps only where it could not see, and is found and kept by these."""
        left: Floats = old.points[view.saw_past(old.points, 1.5 * MOVED_M)]
        if len(left) < MIN_HITS or not self.tracks:
            return left
        places = np.array([track.place_at(old.at) for track in self.tracks])
        is_near = distances(left, places) < ONE_BODY_M
        for track, count in zip(self.tracks, is_near.sum(axis=0).tolist(), strict=True):
            if count >= MIN_HITS:
                track.moved_at = view.at
        untracked: Floats = left[~is_near.any(axis=1)]
        return untracked

    def _follow(self, rows: Floats, now: float) -> None:
        shares: dict[int, list[Part]] = {}
        for owner, row in zip(self._owners(rows, now).tolist(), rows.tolist(), strict=True):
            if owner >= 0 or row[-1]:
                shares.setdefault(owner, []).append(Part(*row))
        strays = shares.pop(-1, [])
        for owner, own in shares.items():
            track = self.tracks[owner]
            (x, y, radius) = _around(own)
            track.correct(x, y, now)
            track.radius = radius
            if any(part.moved_hits for part in own):
                track.moved_at = now
        while strays and len(self.tracks) < MAX_TRACKS:
            first = strays[0]
            body = [part for part in strays if math.dist(part[:2], first[:2]) < ONE_BODY_M]
            strays = [part for part in strays if part not in body]
            if sum(part.moved_hits for part in body) >= MIN_HITS:
                x, y, radius = _around(body)
                self.tracks.append(Track(next(self._ids), x, y, radius, now, now, (x, y)))

    def _owners(self, parts: Floats, now: float) -> Indexes:
        """The index of each part's track, or -1."""
        if not self.tracks or not len(parts):
            return np.full(len(parts), -1)
        apart = distances(parts, np.array([track.place_at(now) for track in self.tracks]))
        nearest = apart.argmin(axis=1)
        within = np.where(parts[:, 4] > 0, ONE_BODY_M, STILL_PART_M)
        return np.where(apart.min(axis=1) < within, nearest, -1)


def _parts(points: Floats, moved: Mask, spacing: Floats, left: Floats) -> Floats:
    """The small things in a scan, and the stretches of large ones that have moved. Each row is
    a Part."""
    steps = np.diff(points, axis=0, prepend=np.inf)
    begins = np.hypot(steps[:, 0], steps[:, 1]) > SAME_THING_M + 2 * spacing
    starts = np.flatnonzero(begins)
    is_large = _sizes(points, starts) > LARGEST_M
    in_large = is_large[np.cumsum(begins) - 1]
    # Someone who walks along a wall is of one piece with it.
    begins |= in_large & np.diff(moved, prepend=False)
    starts = np.flatnonzero(begins)
    counts = np.diff(starts, append=len(points))
    sizes = _sizes(points, starts)
    moved_hits = np.add.reduceat(moved.astype(np.intp), starts)
    # One beam can find a thin leg that the beams of an earlier scan went past.
    moved_hits *= (moved_hits >= 2) & (moved_hits * spacing[starts] >= SMALLEST_M)
    centres = np.add.reduceat(points, starts) / counts[:, None]
    if len(left) >= MIN_HITS:
        has_gone_on = (distances(centres, left) < ONE_BODY_M).sum(axis=1) >= MIN_HITS
        moved_hits = np.where(has_gone_on & ~in_large[starts], counts, moved_hits)
    rows = np.column_stack((centres, sizes / 2, counts, moved_hits))
    parts: Floats = rows[(moved_hits > 0) | ~in_large[starts]]
    return parts


def _sizes(points: Floats, starts: Indexes) -> Floats:
    spans = np.maximum.reduceat(points, starts) - np.minimum.reduceat(points, starts)
    sizes: Floats = np.hypot(spans[:, 0], spans[:, 1])
    return sizes


def _around(parts: list[Part]) -> tuple[float, float, float]:
    """The middle and the radius of a disc that holds the parts."""
    hits = sum(part.hits for part in parts)
    x = sum(part.x * part.hits for part in parts) / hits
    y = sum(part.y * part.hits for part in parts) / hits
    return x, y, max(math.hypot(part.x - x, part.y - y) + part.radius for part in parts)
