"""The other operators, and passing robots between them. Tags 64 to 79."""

from typing import Annotated, Literal

import msgspec

from veto_teleop_vr.protocol.basics import Count, Name, Record, Role

MAX_MILLIMETRES = 10**10
QUATERNION_UNIT = 10_000
MAX_PERSON_SCALE = 10_000
PERSON_COLOURS = 10

# Whole numbers are a third of the size of floats, and are never NaN.
Millimetres = Annotated[int, msgspec.Meta(ge=-MAX_MILLIMETRES, le=MAX_MILLIMETRES)]
QuaternionPart = Annotated[int, msgspec.Meta(ge=-QUATERNION_UNIT, le=QUATERNION_UNIT)]
Device = Literal["script", "screen", "headset"]


class AskFor(Record, tag=64):
    """Ask a robot's driver to hand it over. The Reply comes when that is settled, within a minute:
    ok if the robot is now yours, in place of any other that you held."""

    request: Count
    robot: Name


class Withdraw(Record, tag=65):
    """Take back your AskFor."""

    request: Count
    robot: Name


class HandOver(Record, tag=66):
    """The driver gives the robot to an operator who has asked for it."""

    request: Count
    robot: Name
    operator_id: Name


class Decline(Record, tag=67):
    request: Count
    robot: Name
    operator_id: Name


class Seize(Record, tag=68):
    """An admin takes a robot from its driver."""

    request: Count
    robot: Name


class Spot(Record):
    x: Millimetres
    y: Millimetres
    z: Millimetres


class Stance(Spot):
    """Of a head or a hand, which points along its own -z with +y up."""

    qx: QuaternionPart
    qy: QuaternionPart
    qz: QuaternionPart
    qw: QuaternionPart


class HandStance(Stance):
    holds_controller: bool
    curls: Annotated[bytes, msgspec.Meta(min_length=5, max_length=5)]
    """From thumb to little finger: 0 is straight and 255 is curled."""


class Beam(Record):
    start: Spot
    end: Spot


class Posture(Record):
    in_vr: bool
    scale: Annotated[float, msgspec.Meta(ge=0.1, le=MAX_PERSON_SCALE)]
    """Metres of the map for each metre of the person: over 1 for one who looks from above."""
    head: Stance
    left: HandStance | None = None
    right: HandStance | None = None
    pointer: Beam | None = None
    pelvis: Stance | None = None
    left_foot: Stance | None = None
    right_foot: Stance | None = None
    """These three are known only under motion capture."""
    stands: bool = True
    """False for one who rides a robot, and has no feet on the floor."""


class Appear(Record, tag=69):
    """Show yourself to the others: on each change, and at least every two seconds."""

    posture: Posture


class Person(Record):
    operator_id: str
    name: str
    role: Role
    device: Device
    """A script is a client that has never sent Appear."""
    colour: int
    """Below PERSON_COLOURS."""
    is_local: bool
    """They came through the same viewer node as you, so an admin there can remove them."""


class People(Record, tag=72):
    """Everyone, yourself included, in order of arrival."""

    people: list[Person]


class Appearance(Record, tag=73):
    """A stream for each of the others. With no posture, they have fallen silent."""

    operator_id: str
    posture: Posture | None


ControlRequest = AskFor | Withdraw | HandOver | Decline | Seize
PeopleMessage = ControlRequest | Appear
PeopleEvent = People | Appearance
