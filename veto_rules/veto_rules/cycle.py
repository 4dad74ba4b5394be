"""What goes into a cycle of the rules, and what comes out."""

from typing import NamedTuple

Value = str | float | bool
Effect = tuple[Value, ...]
"""A function's name and its arguments. Nodes are given by their keys."""

NO_RULE = -1
OBJECT, GROUP, ROBOT, HEAD, HAND = "object", "group", "robot", "head", "hand"
PERSON = "person"


class Placement(NamedTuple):
    """In the map: metres, and degrees about each axis."""

    x: float = 0.0
    y: float = 0.0
    z: float = 0.0
    xrot: float = 0.0
    yrot: float = 0.0
    zrot: float = 0.0


class Entity(NamedTuple):
    """A scene node, a robot, a head, a hand or a person."""

    key: str
    """A scene node's id. The others' have a colon, which no id has."""
    name: str
    kind: str
    placement: Placement
    parent: str = ""
    asset: str = ""
    size: tuple[float, float, float] = (0.0, 0.0, 0.0)
    outline: tuple[tuple[float, float], ...] = ()
    """A zone's corners, in its own frame."""
    is_movable: bool = False
    details: tuple[tuple[str, Value], ...] = ()
    """Its class's own slots."""


class News(NamedTuple):
    """Only what has changed since the last cycle."""

    seconds: float
    changed: list[Entity]
    gone: list[str]


class Move(NamedTuple):
    key: str
    placement: Placement
    parent: str


class Addition(NamedTuple):
    name: str
    asset: str
    placement: Placement


class Outcome(NamedTuple):
    moves: list[Move]
    additions: list[Addition]
    effects: list[Effect]
    printed: list[str]
    problems: list[str]
    """Each with its file and line."""
    runaways: list[int]
    """The numbers of the rules that have been switched off."""
    firings: int
