"""A model file's `sensors`, `joints` and `wheels`, which are for the simulator."""

import itertools
import math
import re
from dataclasses import dataclass, field
from typing import NamedTuple

from veto_common.config import Value
from veto_common.geometry import Mount

SENSOR_KEYS = ("type", "mount", "noise", "curve", "hidden")
MAX_PARTS = 64
MAX_CURVE_POINTS = 1000
NAME = re.compile(r"[\w-]{1,32}", re.ASCII)


@dataclass(frozen=True)
class SensorSpec:
    """What is empty or None stays as the sensor has it by itself."""

    name: str
    type: str = ""
    mount: Mount | None = None
    noise: float | None = None
    """The most by which a value is off, as a share of it."""
    curve: tuple[tuple[float, float], ...] = ()
    """Pairs of a true value and what is reported for it."""
    hidden: bool = False
    entry: Value | None = field(default=None, compare=False)
    """Its place in the file, with any keys of its type's own."""


class JointSpec(NamedTuple):
    """A hinge. Those of one package are its links, in order. Radians, seconds and N m."""

    package: str
    lowest: float
    highest: float
    top_speed: float
    top_torque: float


class Wheels(NamedTuple):
    radius: float
    separation: float
    base: float = 0.0
    """From the front axle to the rear one."""
    mass: float = 10.0
    """Of the whole robot, kg."""


def read_mount(value: Value) -> Mount:
    x, y, z, degrees = value.numbers("x", "y", "z", "yaw in degrees")
    return Mount(x, y, z, math.radians(degrees))


def read_sensors(value: Value) -> tuple[SensorSpec, ...]:
    return tuple(map(_sensor, _named_entries(value)))


def read_joints(value: Value) -> tuple[JointSpec, ...]:
    joints = []
    for package in _named_entries(value):
        for link in package.items():
            low, high, speed, torque = link.numbers(
                "lowest angle in degrees", "highest", "top speed in degrees a second", "top torque"
            )
            if not (-3600 <= low <= 0 <= high <= 3600 and 0 < speed < 1e5 and 0 < torque < 1e5):
                raise link.error("a joint's angles include 0; its speed and torque are over 0.")
            low, high, speed = map(math.radians, (low, high, speed))
            joints.append(JointSpec(package.name, low, high, speed, torque))
            if len(joints) > MAX_PARTS:
                raise link.error(f"a model has at most {MAX_PARTS} joints.")
    return tuple(joints)


def read_wheels(value: Value) -> Wheels:
    section = value.section(Wheels._fields)
    return Wheels(
        section["radius"].number(0.005, 2),
        section["separation"].number(0.01, 5),
        section.number("base", 0.0, 0, 5),
        section.number("mass", 10.0, 0.01, 10_000),
    )


def _named_entries(value: Value) -> list[Value]:
    # As a section, it refuses two names that differ only in their letter case.
    value.section(None)
    if len(entries := list(value.entries().values())) > MAX_PARTS:
        raise value.error(f"a model has at most {MAX_PARTS} {value.name}.")
    for entry in entries:
        if not NAME.fullmatch(entry.name):
            raise entry.error(f"a name in {value.name} has 1 to 32 letters, digits, - and _.")
    return entries


def _sensor(entry: Value) -> SensorSpec:
    section = entry.section(None)
    return SensorSpec(
        entry.name,
        section.text("type", ""),
        read_mount(section["mount"]) if "mount" in section else None,
        section["noise"].number(0, 1) if "noise" in section else None,
        _curve(section["curve"]) if "curve" in section else (),
        section.flag("hidden", False),
        entry,
    )


def _curve(value: Value) -> tuple[tuple[float, float], ...]:
    if not 2 <= len(items := value.items()) <= MAX_CURVE_POINTS:
        raise value.error(f"curve must list 2 to {MAX_CURVE_POINTS} pairs, like [[0, 0], [5, 4]].")
    points = [item.numbers("true value", "reported value") for item in items]
    if any(one[0] >= other[0] for one, other in itertools.pairwise(points)):
        raise value.error("the true values of a curve must rise.")
    return tuple((true, reported) for true, reported in points)
