"""What holds the graph's parts in the map's frame, and the parts that nothing holds yet."""

import itertools

import numpy as np

from veto_common.geometry import Pose
from veto_mapping.slam.atlas import Atlas, Key
from veto_mapping.slam.graph import MAP, ORIGIN, UNUSED, Link, information_of
from veto_mapping.slam.view import View

PIN_SPREAD = (0.3, 0.1)
PIN_LENGTH_M = 30.0
"""A given pose is as doubtful as one reached after this much travel."""
SCRAP_KEYS = 3
ASIDE_M = 5.0


class Parts:
    def __init__(self, atlas: Atlas) -> None:
        self._atlas, self._graph = atlas, atlas.graph
        self._numbers = itertools.count(MAP + 1)
        self._founders: dict[int, str] = {}

    @property
    def floating(self) -> list[int]:
        """Oldest first."""
        return sorted(set(self._graph.parts.tolist()) - {MAP, UNUSED})

    @property
    def is_map_empty(self) -> bool:
        return bool(np.count_nonzero(self._graph.parts == MAP) == 1)

    def of(self, key: Key) -> int:
        return int(self._graph.parts[key.node])

    def anchor(self, view: View, pose: Pose) -> Key:
        """Add a view that is exactly at `pose`, for good."""
        key = self._atlas.add(view, pose, MAP, is_fixed=True)
        self._graph.link(Link(ORIGIN, key.node, pose, np.zeros((3, 3)), 0.0))
        return key

    def found(self, view: View, guess: Pose, robot: str) -> Key:
        """Add a view that could be anywhere."""
        return self._atlas.add(view, guess, self._new(robot), is_fixed=True)

    def pin(self, node: int) -> None:
        """Hold a node loosely where it is, until matches say better."""
        pose, information = self._graph.pose(node), information_of(*PIN_SPREAD)
        self._graph.link(Link(ORIGIN, node, pose, information, PIN_LENGTH_M))

    def unpin(self, node: int, robot: str) -> None:
        """Whatever only the pin held floats again."""
        self._graph.unlink(ORIGIN, node)
        hanging = np.isfinite(self._graph.distances(node))
        if not hanging[ORIGIN]:
            self._graph.parts[hanging], self._graph.fixed[node] = self._new(robot), True

    def abandon(self, part: int) -> None:
        """A robot that is carried for long leaves a trail of scraps, which are dropped."""
        nodes = np.flatnonzero(self._graph.parts == part).tolist()
        if part != MAP and len(nodes) <= SCRAP_KEYS:
            for node in nodes:
                self._atlas.retire(node, None)

    def set_aside(self, part: int) -> str:
        """Put a part that matches nothing beside the map, and say so."""
        (low, high), (own_low, _) = self._atlas.extent(MAP), self._atlas.extent(part)
        left = high[0] + ASIDE_M
        self._graph.move_part(part, Pose(left - own_low[0], low[1] - own_low[1]), MAP)
        return (
            f"part of what {self._founders[part] or 'the robot'} saw matches nothing else, and is "
            f"drawn apart, from x = {left:.0f} m; a start pose would place it."
        )

    def _new(self, robot: str) -> int:
        part = next(self._numbers)
        self._founders[part] = robot
        return part
