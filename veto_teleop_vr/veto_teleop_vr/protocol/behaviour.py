"""Worlds that behave: a RoomsWorld, and what rules do. Tags 128 to 143.

Only a lab that has these things sends their events.
"""

from typing import Annotated, Literal

import msgspec

from veto_teleop_vr.protocol.basics import Count, Name, Record

Effector = Literal[
    "get-object",
    "drop-object",
    "diffuse-object",
    "diffuse-object-by-wire",
    "set-headlight",
    "set-room-light",
    "open-door",
    "close-door",
    "lock-door",
    "unlock-door",
]


class Handle(Record, tag=128):
    """With a robot that you hold. A door, or a room's light by its id, needs no robot."""

    request: Count
    robot: Name
    command: Effector
    id: Annotated[int, msgspec.Meta(ge=-1, lt=2**31)] = -1
    detail: Name = ""
    """The wire's colour, the code, or on or off."""


class Say(Record, tag=129):
    """A message for the agents: to one robot, or with no name to all."""

    request: Count
    robot: Name
    text: Annotated[str, msgspec.Meta(min_length=1, max_length=400)]


class Area(Record):
    id: int
    kind: Literal["room", "door", "storage"]
    west: float
    south: float
    east: float
    north: float


class Areas(Record, tag=136):
    areas: list[Area]


class Thing(Record):
    id: int
    name: str
    x: float
    y: float
    length: float
    width: float
    carrier: str
    keys: list[str]
    values: list[str]


class House(Record, tag=137):
    closed: list[int]
    locked: list[int]
    dark: list[int]
    headlights: list[str]
    things: list[Thing]
    stored: int
    blocks: int


class Looks(Record, tag=138):
    """Of scene nodes, by id, and of all beneath them."""

    invisible: list[str]
    coloured: list[str]
    colours: list[int]


class Notice(Record, tag=139):
    text: str
    """Empty for only a sound."""
    sound: int
    """-1 for none."""
    sound_path: str
    """Where to get it, if it is one of the lab's own."""
    at: list[float]
    """x and y, or empty."""


class Fitting(Record):
    """A sensor on a robot's body, in its base_link."""

    robot: str
    x: float
    y: float
    z: float
    yaw: float


class Fittings(Record, tag=140):
    fittings: list[Fitting]


BehaviourMessage = Handle | Say
BehaviourEvent = Areas | House | Looks | Notice | Fittings
