"""A node of the scene, and what makes one sound by itself."""

import re
import unicodedata
from collections.abc import Container

import msgspec
import shapely

from veto_common.errors import VetoError, suggest
from veto_common.places import CORRECTIONS, ERASE, HAZARD, KEEP_OUT, OBJECT, ROOM
from veto_common.scene import MAX_NAME

GROUP, GOAL = "group", "goal"
ZONE_KINDS = (HAZARD, KEEP_OUT, *CORRECTIONS)
"""Those that have points."""
KINDS = (GROUP, OBJECT, *ZONE_KINDS, GOAL, ROOM)
STATUSES = ("", "seen", "confirmed")
SMALLEST_SIDE_M, LARGEST_SIDE_M = 0.01, 20.0
ID = re.compile(r"[A-Za-z0-9_-]{1,64}")
MAX_CORNERS = 200
FURTHEST_M = 1e7
SMALLEST_SCALE, LARGEST_SCALE = 0.05, 20.0
DIRECTION_MARKS = frozenset("\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069")


class SceneError(VetoError):
    """Its text is a sentence for the operator."""

    def __init__(self, reason: str, node_id: str = "") -> None:
        super().__init__(reason)
        self.node_id = node_id


class Node(msgspec.Struct, frozen=True):
    """Its pose and scale are relative to its parent's."""

    id: str
    kind: str
    name: str = ""
    parent: str = ""
    asset: str = ""
    x: float = 0.0
    y: float = 0.0
    z: float = 0.0
    yaw: float = 0.0
    scale: float = 1.0
    points: tuple[tuple[float, float], ...] = ()
    status: str = ""
    """Of an object that the cameras have recognised."""
    size: tuple[float, ...] = ()
    """Its depth, width and height as they were measured, in place of its asset's."""

    @property
    def label(self) -> str:
        return f"'{self.name or self.id}'"


def check_node(node: Node, assets: Container[str]) -> None:
    def refuse(cause: str) -> SceneError:
        return SceneError(f"{node.label} {cause}", node.id)

    if not ID.fullmatch(node.id):
        raise SceneError("An id has 1 to 64 letters, digits, - and _.", node.id)
    check_name(node.name, node.id)
    if node.kind not in KINDS:
        raise refuse(f"is of an unknown kind; {suggest(node.kind[:MAX_NAME], KINDS)}")
    if node.kind in (GOAL, ROOM) and not node.name.strip():
        raise SceneError(f"A {node.kind} needs a name.", node.id)
    numbers = (node.x, node.y, node.z, node.yaw, *(n for point in node.points for n in point))
    # The comparisons are false for NaN too.
    if not all(abs(number) <= FURTHEST_M for number in numbers):
        raise refuse(f"has a number that is not finite, or beyond {FURTHEST_M:,.0f}.")
    if not SMALLEST_SCALE <= node.scale <= LARGEST_SCALE:
        raise refuse(f"needs a scale from {SMALLEST_SCALE:g} to {LARGEST_SCALE:g}.")
    if node.kind == OBJECT and node.asset not in assets:
        raise refuse(f"needs the asset {node.asset[:MAX_NAME]!r}, which the scene does not have.")
    if node.kind != OBJECT and node.asset:
        raise refuse("is no object, so it cannot have an asset.")
    if cause := _fault_of_recognised(node) or _fault_of_points(node):
        raise refuse(cause)


def _fault_of_recognised(node: Node) -> str:
    if node.kind != OBJECT and (node.status or node.size):
        return "is no object, so it cannot have a status or a size."
    if node.status not in STATUSES:
        return "needs the status seen or confirmed, or none."
    is_sound = all(SMALLEST_SIDE_M <= side <= LARGEST_SIDE_M for side in node.size)
    if len(node.size) not in (0, 3) or not is_sound:
        return f"needs a size of three sides, from {SMALLEST_SIDE_M:g} to {LARGEST_SIDE_M:g} m."
    return ""


def _fault_of_points(node: Node) -> str:
    count = len(node.points)
    if node.kind not in ZONE_KINDS:
        return "is no zone, so it cannot have points." if count else ""
    if node.kind in CORRECTIONS and node.kind != ERASE and count != 2:
        return f"is a line, so it needs 2 ends, not {count}."
    if not (fewest := 3 if node.kind == ERASE else 2) <= count <= MAX_CORNERS:
        return f"needs {fewest} to {MAX_CORNERS} corners, not {count}."
    if count > 2 and not (shape := shapely.Polygon(node.points)).is_valid:
        return "crosses itself." if shape.convex_hull.area else "has all its corners in a line."
    return ""


def check_name(name: str, node_id: str = "") -> None:
    if len(name) > MAX_NAME:
        raise SceneError(f"A name has at most {MAX_NAME} characters.", node_id)
    if not name.isprintable() and any(map(_is_control, name)):
        raise SceneError("A name cannot hold line breaks or control characters.", node_id)


def _is_control(letter: str) -> bool:
    return unicodedata.category(letter) in ("Cc", "Cs", "Zl", "Zp") or letter in DIRECTION_MARKS


# The things that can be placed.


class Asset(msgspec.Struct, frozen=True):
    """It stands on z = 0, centred on the origin, with its front to +x."""

    id: str
    name: str
    size: tuple[float, float, float]
    """Depth, width and height, m."""


CATALOGUE = {
    asset.id: asset
    for asset in (
        Asset("bench", "Bench", (0.55, 1.5, 0.85)),
        Asset("chair", "Chair", (0.5, 0.48, 0.88)),
        Asset("table", "Table", (0.9, 1.6, 0.74)),
        Asset("desk", "Desk", (0.7, 1.4, 0.74)),
        Asset("sofa", "Sofa", (0.88, 2.0, 0.82)),
        Asset("shelf", "Shelf", (0.35, 0.9, 1.85)),
        Asset("cabinet", "Cabinet", (0.5, 0.8, 1.2)),
        Asset("plant", "Plant", (0.55, 0.55, 1.25)),
        Asset("bin", "Bin", (0.36, 0.36, 0.6)),
        Asset("box", "Box", (0.4, 0.6, 0.4)),
        Asset("cone", "Cone", (0.36, 0.36, 0.7)),
        Asset("barrier", "Barrier", (0.45, 1.5, 1.0)),
        Asset("fridge", "Fridge", (0.65, 0.65, 1.8)),
        Asset("screen", "Screen", (0.18, 0.6, 0.45)),
        Asset("appliance", "Appliance", (0.4, 0.5, 0.32)),
        Asset("bed", "Bed", (2.0, 1.0, 0.6)),
        Asset("rabbit", "Rabbit", (0.46, 0.26, 0.52)),
        Asset("carrot", "Carrot", (0.12, 0.12, 0.42)),
        Asset("ball", "Loose ball", (0.3, 0.3, 0.3)),
        Asset("block", "Loose block", (0.2, 0.2, 0.2)),
        Asset("bag", "Punching bag", (0.4, 0.4, 2.7)),
    )
}
