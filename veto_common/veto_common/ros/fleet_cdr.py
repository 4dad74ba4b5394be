"""Telemetry and Fleet in their serialised form, for the relay and the viewer node.

rclpy's message objects cost more than all else that those do with an update. These tuples have the
messages' field names, and a test holds them to rclpy's bytes. Damaged data raises ValueError.
"""

import struct
from collections.abc import Sequence
from typing import Any, NamedTuple

from rclpy.serialization import deserialize_message, serialize_message

from veto_msgs import msg

LITTLE_ENDIAN = b"\x00\x01\x00\x00"
COUNT, TWO_COUNTS = struct.Struct("<I"), struct.Struct("<II")
NUMBERS, LASER = struct.Struct("<4d?3x5fI?3x"), struct.Struct("<5fI")
STAMP_BYTES, ODOMETRY_BYTES = 8, 32
NO, YES = bytes(4), COUNT.pack(1)


class State(NamedTuple):
    name: str
    beacon: float
    x: float
    y: float
    yaw: float
    localized: bool
    confidence: float
    linear: float
    angular: float
    throttle: float
    battery: float
    bumpers: int
    stopped: bool
    hold: str
    hold_detail: str
    source: str
    hazard: str
    hazard_entries: int
    bumps: int


class Laser(NamedTuple):
    x: float
    y: float
    z: float
    first_angle: float
    step: float
    ranges_mm: Sequence[int]


class Telemetry(NamedTuple):
    state: State
    lasers: list[Laser]
    sonar: Sequence[float]
    parts: tuple[memoryview, memoryview, memoryview]
    """What a Fleet takes over: the name, the rest of the state, and the readings."""


class Update(NamedTuple):
    state: State
    has_readings: bool
    lasers: list[Laser]
    sonar: Sequence[float]
    has_proximity: bool
    near_walls: Sequence[float]
    near_obstacles: Sequence[float]


def read_telemetry(data: bytes) -> Telemetry:
    try:
        body = _body(data, msg.Telemetry)
        state, name_end, first, end = _state(body, STAMP_BYTES)
        readings = (end + 7 & ~7) + ODOMETRY_BYTES
        lasers, sonar, last = _readings(body, readings)
    except struct.error as error:
        raise ValueError(error) from None
    parts = body[STAMP_BYTES:name_end], body[first:end], body[readings:last]
    return Telemetry(state, lasers, sonar, parts)


def read_fleet(data: bytes) -> list[Update]:
    updates, at = [], COUNT.size
    try:
        body = _body(data, msg.Fleet)
        for _ in range(COUNT.unpack_from(body)[0]):
            state, _, _, flag = _state(body, at)
            lasers, sonar, near = _readings(body, flag + 4)
            walls, at = _floats(body, near + 4)
            obstacles, at = _floats(body, at)
            updates.append(
                Update(state, bool(body[flag]), lasers, sonar, bool(body[near]), walls, obstacles)
            )
    except struct.error as error:
        raise ValueError(error) from None
    return updates


class FleetWriter:
    def __init__(self) -> None:
        self.size = 0
        self._count = 0
        self._body = bytearray(NO)

    def add(self, telemetry: Telemetry, with_readings: bool, near: Sequence[bytes] | None) -> None:
        """`near` is the float32s of the walls and those of the obstacles."""
        body, (name, state, readings) = self._body, telemetry.parts
        body += name
        body += bytes(-len(body) % 8)
        body += state
        body += YES + readings if with_readings else NO * 3
        body += YES if near else NO * 3
        for points in near or ():
            body += COUNT.pack(len(points) // 4) + points
        self._count, self.size = self._count + 1, len(body)

    def finish(self) -> bytes:
        COUNT.pack_into(self._body, 0, self._count)
        return LITTLE_ENDIAN + self._body


def _body(data: bytes, kind: Any) -> memoryview:
    """Alignment counts from after the header."""
    if data[:2] != LITTLE_ENDIAN[:2]:
        try:
            data = serialize_message(deserialize_message(data, kind))
        except RuntimeError as error:
            raise ValueError(error) from None
    return memoryview(data)[len(LITTLE_ENDIAN) :]


def _state(body: memoryview, at: int) -> tuple[State, int, int, int]:
    """With where its name ends, where the rest begins, and where that ends."""
    name, name_end = _text(body, at)
    first = name_end + 7 & ~7
    hold, at = _text(body, first + NUMBERS.size)
    detail, at = _text(body, at)
    source, at = _text(body, at)
    hazard, at = _text(body, at)
    texts, counts = (hold, detail, source, hazard), TWO_COUNTS.unpack_from(body, at)
    state = State._make((name, *NUMBERS.unpack_from(body, first), *texts, *counts))
    return state, name_end, first, at + TWO_COUNTS.size


def _text(body: memoryview, at: int) -> tuple[str, int]:
    end = at + 4 + COUNT.unpack_from(body, at)[0]
    return str(body[at + 4 : end - 1], "utf-8", "replace"), end + 3 & ~3


def _readings(body: memoryview, at: int) -> tuple[list[Laser], Sequence[float], int]:
    lasers, count, at = [], COUNT.unpack_from(body, at)[0], at + 4
    for _ in range(count):
        x, y, z, first_angle, step, beams = LASER.unpack_from(body, at)
        start, end = at + LASER.size, at + LASER.size + 2 * beams
        if end > len(body):
            raise ValueError("a scan is cut short")
        lasers.append(Laser(x, y, z, first_angle, step, body[start:end].cast("H")))
        at = end + 3 & ~3
    sonar, at = _floats(body, at)
    return lasers, sonar, at


def _floats(body: memoryview, at: int) -> tuple[Sequence[float], int]:
    if (end := at + 4 + 4 * COUNT.unpack_from(body, at)[0]) > len(body):
        raise ValueError("an array is cut short")
    return body[at + 4 : end].cast("f"), end
