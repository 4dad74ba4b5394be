"""All that changes in front of a camera."""

from collections.abc import Mapping
from typing import NamedTuple

from veto_common.geometry import Pose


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
    """An upright box on the floor, along the map's axes."""

    west: float
    south: float
    east: float
    north: float
    height: float
    colour: int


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
