"""Gathers sightings until several views agree on a thing. One picture gives confident nonsense."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import cv2
import numpy as np

from veto_common.geometry import Floats, Pose
from veto_perception.objects.kinds import Kind
from veto_perception.objects.placing import Sensed, Sighting
from veto_perception.photos.photo import is_same_view

VIEWS_NEEDED, VIEWS_KEPT = 3, 8
CUT_VIEWS_NEEDED = 4
"""Of a thing so large or so near that it is never whole in a picture."""
MOST_MISSES = 3
"""A candidate that is in the picture and goes unnamed this often was a mistake. Each further
sighting makes up for one miss."""
SAME_THING_M, SAME_THING_SHARE = 0.25, 0.35
SAME_HEIGHT_M = 0.35
MAX_CANDIDATES = 500
ELONGATED = 1.6


class Thing(NamedTuple):
    kind: Kind
    pose: Pose
    """Its middle. It faces the side from which it was seen."""
    z: float
    size: tuple[float, float, float]
    """Depth, width and height."""


@dataclass(eq=False)
class Candidate:
    sightings: list[Sighting] = field(default_factory=list)
    misses: int = 0

    @property
    def kind(self) -> Kind:
        return self.sightings[0].kind

    @property
    def is_agreed(self) -> bool:
        was_whole = any(each.is_whole for each in self.sightings)
        return len(self.sightings) >= (VIEWS_NEEDED if was_whole else CUT_VIEWS_NEEDED)

    @property
    def middle(self) -> Floats:
        rows = [(*each.place, (each.bottom + each.top) / 2) for each in self.sightings]
        return np.asarray(np.median(rows, axis=0))

    def gap_to(self, sighting: Sighting) -> float:
        """As a share of the most that the same thing may be off by."""
        x, y, z = self.middle.tolist()
        width = max(each.width for each in (*self.sightings, sighting))
        is_like = sighting.kind == self.kind
        if not is_like or abs((sighting.bottom + sighting.top) / 2 - z) > SAME_HEIGHT_M:
            return math.inf
        return math.dist((x, y), sighting.place) / (SAME_THING_M + SAME_THING_SHARE * width)

    def thing(self) -> Thing:
        views = [each for each in self.sightings if each.is_whole] or self.sightings
        rows = [(each.bottom, each.top, each.width) for each in views]
        bottom, top, across = np.median(rows, axis=0).tolist()
        points = np.vstack([each.points for each in views])
        middle = np.median(points, axis=0)
        eye = np.mean([each.eye[:2, 3] for each in views], axis=0)
        frame = Pose(*middle.tolist())._replace(yaw=self._yaw_of(points - middle, eye - middle))
        (back, right), (front, left) = np.percentile(frame.inverse().apply(points), (3, 97), axis=0)
        width = max(min(across, 1.3 * (left - right) + 0.1), 0.1)
        depth = max(min(front - back, 2 * self.kind.depth * width), self.kind.depth * width)
        pose = frame.compose(Pose(float(front - depth / 2), float(left + right) / 2))
        return Thing(self.kind, pose, bottom, (float(depth), float(width), top - bottom))

    def _yaw_of(self, points: Floats, to_eye: Floats) -> float:
        """Square to its long side, if it has one. Otherwise, towards the cameras."""
        towards = math.atan2(to_eye[1], to_eye[0])
        ranges = np.hypot(*points.T)
        core = points[ranges <= np.percentile(ranges, 92)].astype(np.float32)
        _, sides, degrees = cv2.minAreaRect(core)
        if self.kind.depth > 0.8 or max(sides) < ELONGATED * min(sides):
            return towards
        normal = math.radians(degrees) + (math.pi / 2 if sides[0] > sides[1] else 0)
        return normal if math.cos(normal - towards) > 0 else normal + math.pi


class Agreement:
    def __init__(self) -> None:
        self.candidates: list[Candidate] = []

    def see(self, sensed: Sensed, sightings: Sequence[Sighting]) -> list[Candidate]:
        """Takes those of one photo. Returns the agreed candidates that it has added a view to."""
        unseen, grown = list(self.candidates), []
        for sighting in sightings:
            nearest = min(self.candidates, key=lambda each: each.gap_to(sighting), default=None)
            if nearest is None or nearest.gap_to(sighting) > 1:
                self.candidates.append(Candidate([sighting]))
            elif nearest in unseen:
                unseen.remove(nearest)
                if not any(is_same_view(sighting.eye, each.eye) for each in nearest.sightings):
                    nearest.sightings = [*nearest.sightings, sighting][-VIEWS_KEPT:]
                    grown.append(nearest)
        for candidate in unseen:
            (u,), (v,), (ahead,) = sensed.projected(candidate.middle[None])
            is_in_picture = 0.5 < ahead < 5 and 0 < u < sensed.size[0] and 0 < v < sensed.size[1]
            candidate.misses += bool(is_in_picture and not candidate.is_agreed)
        kept = [
            each for each in self.candidates if each.misses < MOST_MISSES + len(each.sightings) - 1
        ]
        self.candidates = kept[-MAX_CANDIDATES:]
        return [each for each in grown if each.is_agreed]
