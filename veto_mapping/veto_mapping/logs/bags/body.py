"""The part of a bag's tf that moves with one laser: the robot's body."""

from collections.abc import Iterable

import numpy as np

from veto_common.geometry import Floats
from veto_mapping.logs.bags.motion import Moment, Track
from veto_mapping.logs.bags.survey import Laser, Survey, last_part, namespace_of

BASE_NAMES = ("base_link", "base_footprint", "base")
WORLD_NAMES = ("map", "world", "earth")
TRAVEL_M = 0.3
"""An edge that shifts less than this is a joint, not the robot's way through the world."""


def prefixes(topic: str) -> list[str]:
    """The namespaces that hold a topic, innermost first; the last is ''."""
    parts = topic.split("/")
    return ["/".join(parts[:length]) for length in range(len(parts) - 1, 0, -1)]


class Body:
    def __init__(self, laser: Laser, survey: Survey) -> None:
        self._topic = laser.topic
        self.tree_name, self._edges = _tree_of(laser, survey)
        self._frames = {*self._edges, *(edge.parent for edge in self._edges.values())}
        self.sensor = self.find(laser.frame)
        """The laser's frame as tf spells it; empty if it is not in the body."""
        bases = [self._beside(laser.frame, name) for name in BASE_NAMES]
        children = [self.find(track.child) for track in survey.odometry.values()]
        chain = self._ancestry(self.sensor)
        self.top = self._top_of(chain, children)
        self.base = self._first_inside(
            [*filter(_is_base, sorted(chain, key=_base_rank)), *bases, *children]
        )
        if not self.base and not self.odom_edge and (base := next(filter(None, bases), "")):
            # The mount was not recorded, but the rest of the robot was.
            self.sensor, self.base = "", base
            self.top = self._top_of(self._ancestry(base), children)
        self.base = self.base or self.top
        self._fixed: dict[str, Floats] = {}

    @property
    def odom_edge(self) -> Track | None:
        return self._edges.get(self.top)

    def find(self, frame: str) -> str:
        """Messages and tf often disagree about a namespace's prefix."""
        spellings = [f"{space}/{frame}".lstrip("/") for space in prefixes(self._topic)]
        stripped = [frame.removeprefix(f"{space[1:]}/") for space in prefixes(self._topic)]
        return next((name for name in (*spellings, *stripped) if name in self._frames), "")

    def holds(self, frame: str) -> bool:
        return bool(frame) and self.top in self._ancestry(frame)

    def base_from(self, frame: str, moment: Moment) -> Floats:
        """4 by 4. A frame that is not in the body is taken to lie at the base."""
        if frame in self._fixed:
            return self._fixed[frame]
        up, down = (
            self._ancestry(frame if self.holds(frame) else self.base),
            self._ancestry(self.base),
        )
        sides = [
            [self._edges[name] for name in own if name not in other]
            for own, other in ((up, down), (down, up))
        ]
        from_frame, from_base = (_chained(edges, moment) for edges in sides)
        matrix = np.linalg.solve(from_base, from_frame).astype(np.float64)
        if not any(edge.moves for edges in sides for edge in edges):
            self._fixed[frame] = matrix
        return matrix

    def _beside(self, frame: str, name: str) -> str:
        """The frame called `name` that has the same prefix as `frame`."""
        return self.find(f"{namespace_of(frame)}/{name}".lstrip("/")) or self.find(name)

    def _first_inside(self, frames: Iterable[str]) -> str:
        return next(filter(self.holds, frames), "")

    def _ancestry(self, frame: str) -> list[str]:
        frames = [frame]
        while (edge := self._edges.get(frames[-1])) and edge.parent not in frames:
            frames.append(edge.parent)
        return frames

    def _top_of(self, chain: list[str], odometry_children: list[str]) -> str:
        """The frame of `chain` whose parent is no longer part of the robot."""
        for frame in chain[:-1]:
            if "odom" in last_part(self._edges[frame].parent).lower():
                return frame
        lowest = max((i for i, frame in enumerate(chain) if _is_base(frame)), default=0)
        for frame in chain[lowest:-1]:
            edge = self._edges[frame]
            driven = edge.reach_m > TRAVEL_M or (edge.moves and frame in odometry_children)
            if driven or last_part(edge.parent) in WORLD_NAMES:
                return frame
        return chain[-1]


def _tree_of(laser: Laser, survey: Survey) -> tuple[str, dict[str, Track]]:
    """The tf of the laser's own namespace, over that of the namespaces around it."""
    names = [space for space in prefixes(laser.topic) if space in survey.trees]
    if not names and len(survey.trees) == 1 and not namespace_of(laser.topic):
        names = list(survey.trees)
    edges: dict[str, Track] = {}
    for name in reversed(names):
        edges |= survey.trees[name]
    return names[0] if names else "", edges


def _is_base(frame: str) -> bool:
    return last_part(frame) in BASE_NAMES


def _base_rank(frame: str) -> int:
    return BASE_NAMES.index(last_part(frame)) if _is_base(frame) else len(BASE_NAMES)


def _chained(child_first: list[Track], moment: Moment) -> Floats:
    matrix: Floats = np.eye(4)
    for edge in child_first:
        matrix = edge.at(moment).matrix @ matrix
    return matrix
