"""The tree of nodes, with each one's place in the map."""

import math
from collections import defaultdict
from collections.abc import Container, Iterable, Mapping
from functools import cached_property
from typing import NamedTuple

import shapely

from veto_common.geometry import wrap_angle
from veto_common.places import CORRECTIONS, OBJECT, ROOM, Place, Zone
from veto_common.scene import MAP, MAX_NAME, Frame
from veto_server.scene.nodes import FURTHEST_M, GOAL, ZONE_KINDS, Node, SceneError, check_node

MAX_NODES = 2500
MAX_DEPTH = 16
MAX_ZONES = 200
MAX_CORRECTIONS = 500
MAX_GOALS = 500
MAX_ALL_CORNERS = 5000
"""Every robot reads all the zones and goals at each change of them."""
SMALLEST_ZONE_M = 0.05
THINNEST_ZONE_M = 0.005
SCALES_IN_MAP = (0.01, 100.0)
STANDS_OFF_M = 0.75
"""A robot that is sent to an object stops this far before its front."""


class Placed(NamedTuple):
    node: Node
    parent: Frame
    frame: Frame
    zone: Zone | None


class Tree:
    """It never changes, and it is always sound: making one that is not raises SceneError."""

    def __init__(
        self, nodes: Mapping[str, Node], assets: Container[str], earlier: "Tree | None" = None
    ) -> None:
        """What is the same as in `earlier` is not checked or placed again."""
        if len(nodes) > MAX_NODES:
            raise SceneError(f"A scene holds at most {MAX_NODES} nodes.")
        self.nodes = nodes
        self.placed: dict[str, Placed] = {}
        """Parents before their children."""
        self._place_all(assets, earlier.placed if earlier else {})
        self.zones = tuple(placed.zone for placed in self.placed.values() if placed.zone)
        self.goals = self._goals()
        corrections = sum(zone.kind in CORRECTIONS for zone in self.zones)
        if corrections > MAX_CORRECTIONS:
            raise SceneError(f"A scene holds at most {MAX_CORRECTIONS} corrections of the map.")
        if len(self.zones) - corrections > MAX_ZONES:
            raise SceneError(f"A scene holds at most {MAX_ZONES} zones.")
        if sum(len(zone.points) for zone in self.zones) > MAX_ALL_CORNERS:
            raise SceneError(f"A scene's zones have at most {MAX_ALL_CORNERS} corners in all.")

    @cached_property
    def marks(self) -> tuple[tuple[Place, ...], tuple[Zone, ...]]:
        """All that bears on the map: the goals and zones, the rooms' names, and for each recognised
        object a place before it and its footprint."""
        places, zones = list(self.goals), list(self.zones)
        for node, _, frame, _ in self.placed.values():
            if node.kind == ROOM:
                places.append(Place(ROOM, node.name, frame.x, frame.y))
            elif node.status:
                depth, width = (side / 2 for side in node.size[:2] or (0.5, 0.5))
                before = frame.point(depth + STANDS_OFF_M / frame.scale, 0.0)
                places.append(Place(OBJECT, node.name, *before, wrap_angle(frame.yaw + math.pi)))
                signs = (1, 1), (-1, 1), (-1, -1), (1, -1)
                corners = tuple(frame.point(x * depth, y * width) for x, y in signs)
                zones.append(Zone(OBJECT, "", corners))
        return tuple(places), tuple(zones)

    def _place_all(self, assets: Container[str], known: Mapping[str, Placed]) -> None:
        children = children_of(self.nodes.values())
        waiting = [(node, MAP) for node in reversed(children[""])]
        while waiting:
            node, parent = waiting.pop()
            placed = known.get(node.id)
            if placed is None or placed.node is not node or placed.parent is not parent:
                check_node(node, assets)
                placed = _place(node, parent)
            self.placed[node.id] = placed
            if node.id in children:
                waiting += [(child, placed.frame) for child in reversed(children[node.id])]
        if len(self.placed) < len(self.nodes):
            raise self._why_adrift(assets)

    def _why_adrift(self, assets: Container[str]) -> SceneError:
        node = next(node for node in self.nodes.values() if node.id not in self.placed)
        passed = set()
        while node.id not in passed and node.parent in self.nodes:
            passed.add(node.id)
            node = self.nodes[node.parent]
        check_node(node, assets)
        if node.id in passed:
            return SceneError(f"{node.label} cannot be inside itself.", node.id)
        parent = f"The parent of {node.label}, with the id {node.parent[:MAX_NAME]!r},"
        return SceneError(f"{parent} is not in the scene.", node.id)

    def _goals(self) -> tuple[Place, ...]:
        goals: dict[str, Place] = {}
        for node, _, frame, _ in self.placed.values():
            if node.kind == GOAL:
                # Robots are sent to a goal by its name.
                if node.name in goals:
                    raise SceneError(f"There is a goal named {node.label} already.", node.id)
                goals[node.name] = Place(GOAL, node.name, frame.x, frame.y, frame.yaw)
        if len(goals) > MAX_GOALS:
            raise SceneError(f"A scene holds at most {MAX_GOALS} goals.")
        return tuple(goals.values())


def children_of(nodes: Iterable[Node]) -> defaultdict[str, list[Node]]:
    children = defaultdict(list)
    for node in nodes:
        children[node.parent].append(node)
    return children


def _place(node: Node, parent: Frame) -> Placed:
    def refuse(cause: str) -> SceneError:
        return SceneError(f"{node.label} {cause}", node.id)

    frame = parent.of_child(node)
    (smallest, largest) = SCALES_IN_MAP
    if frame.depth > MAX_DEPTH:
        raise refuse(f"is nested more than {MAX_DEPTH} deep.")
    if not smallest <= frame.scale <= largest:
        raise refuse(f"and its parents together need a scale from {smallest:g} to {largest:g}.")
    corners = tuple(frame.point(*corner) for corner in node.points)
    if max(abs(n) for point in (frame[:3], *corners) for n in point) > FURTHEST_M:
        raise refuse(f"is more than {FURTHEST_M:,.0f} m from the map's origin.")
    if node.kind not in ZONE_KINDS:
        return Placed(node, parent, frame, None)
    across = math.hypot(*(max(axis) - min(axis) for axis in zip(*corners, strict=True)))
    if across < SMALLEST_ZONE_M:
        raise refuse(f"is too small: a zone is at least {SMALLEST_ZONE_M:g} m across.")
    if len(corners) > 2 and shapely.Polygon(corners).area < across * THINNEST_ZONE_M / 2:
        raise refuse("is too thin to be an area; draw a line with two corners.")
    return Placed(node, parent, frame, Zone(node.kind, node.name, corners))
