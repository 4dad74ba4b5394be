"""The other operators, and passing robots between them. Tags 64 to 79."""

from veto_teleop_vr.protocol.basics import Count, Name, Record, Role


class AskFor(Record, tag=64):
    """Ask a robot's driver to hand it over."""

    request: Count
    robot: Name


class Person(Record):
    operator_id: str
    name: str
    role: Role


class People(Record, tag=72):
    people: list[Person]


PeopleMessage = AskFor
PeopleEvent = People
