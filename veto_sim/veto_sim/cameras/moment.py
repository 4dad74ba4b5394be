"""All that changes in front of a camera."""

import struct
from collections.abc import Mapping
from typing import NamedTuple

from veto_common.geometry import Pose

WIDTH, HEIGHT = 480, 360
DEPTH_SIZE = 320, 240
DEPTH_HEAD = struct.Struct("<dII")
"""Of a depth stream's part: its monotonic time, and the sizes of its PNG and its JPEG."""


class Stance(NamedTuple):
    pose: Pose
    pan: float = 0.0
    """To the left, and tilt up, in radians."""
    tilt: float = 0.0


class Target(NamedTuple):
    """A study's finish, or a symbol by its shape."""

    name: str
    x: float
    y: float


class Block(NamedTuple):
    """An upright box, along the map's axes."""

    west: float
    south: float
    east: float
    north: float
    height: float
    colour: int
    bottom: float = 0.0


class Poster(NamedTuple):
    """It hangs on the wall that is nearest to x and y."""

    text: str
    x: float
    y: float


Outline = tuple[tuple[float, float], ...]


class Moment(NamedTuple):
    robots: Mapping[str, Stance]
    lights: bool = True
    hazards: tuple[Outline, ...] = ()
    targets: tuple[Target, ...] = ()
    blocks: tuple[Block, ...] = ()
    in_the_dark: frozenset[str] = frozenset()
    """Robots whose room is unlit."""
    visitors: tuple[tuple[str, str], ...] = ()
    """The name and the model, by id or path, of each robot that was not there from the start."""
    people: tuple[Pose, ...] = ()
    posters: tuple[Poster, ...] = ()
