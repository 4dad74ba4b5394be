"""A node of the scene, and what makes one sound by itself."""

import re
import unicodedata
from collections.abc import Container

import msgspec
import shapely

from veto_common.errors import VetoError, suggest
from veto_common.places import HAZARD, KEEP_OUT

GROUP, OBJECT, GOAL = "group", "object", "goal"
ZONE_KINDS = (HAZARD, KEEP_OUT)
KINDS = (GROUP, OBJECT, *ZONE_KINDS, GOAL)
ID = re.compile(r"[A-Za-z0-9_-]{1,64}")
MAX_NAME = 64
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
    if node.kind == GOAL and not node.name.strip():
        raise SceneError("A goal needs a name.", node.id)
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
    if node.kind not in ZONE_KINDS:
        if node.points:
            raise refuse("is no zone, so it cannot have points.")
    elif not 2 <= len(node.points) <= MAX_CORNERS:
        raise refuse(f"needs 2 to {MAX_CORNERS} corners, not {len(node.points)}.")
    elif len(node.points) > 2 and not (shape := shapely.Polygon(node.points)).is_valid:
        is_flat = not shape.convex_hull.area
        raise refuse("has all its corners in a line." if is_flat else "crosses itself.")


def check_name(name: str, node_id: str = "") -> None:
    if len(name) > MAX_NAME:
        raise SceneError(f"A name has at most {MAX_NAME} characters.", node_id)
    if not name.isprintable() and any(map(_is_control, name)):
        raise SceneError("A name cannot hold line breaks or control characters.", node_id)


def _is_control(letter: str) -> bool:
    return unicodedata.category(letter) in ("Cc", "Cs", "Zl", "Zp") or letter in DIRECTION_MARKS
