"""Named places and zones of a map."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol, TypeVar

from veto_common.errors import VetoError, suggest

KEEP_OUT = "keep_out"
HAZARD = "hazard"
SLOW = "slow"
WALL, GLASS, ERASE, SPLIT, JOIN = CORRECTIONS = "wall", "glass", "erase", "split", "join"
"""What an operator draws to mend the map. ERASE is an area, and the others are lines."""
BARRIERS = (KEEP_OUT, WALL, GLASS)
"""The kinds of zone that no robot may cross."""
ROOM, OBJECT = "room", "object"
"""Kinds of place: a room's name, and where to stand before something that cameras recognised."""
LOST_BELOW = 0.25
"""The localisation confidence under which a robot's place in the map is a guess."""


@dataclass(frozen=True)
class Place:
    kind: str
    """goal, home, dock, ROOM or OBJECT."""
    name: str
    x: float
    y: float
    yaw: float | None = None
    """None where any heading will do."""


@dataclass(frozen=True)
class Zone:
    kind: str
    name: str
    points: tuple[tuple[float, float], ...]
    """Two points make a line; more make a polygon."""
    max_speed: float = 0.0
    max_share: float = 0.0
    """A slow zone's limit is one of these: in m/s, or as a share of a robot's top speed."""


class Named(Protocol):
    @property
    def name(self) -> str: ...


Found = TypeVar("Found", bound=Named)


def place_named(name: str, places: Sequence[Found], rooms: Sequence[Found]) -> Found:
    """A goal comes before a room of the same name, and the exact letter case before any other."""
    for spell in (str.strip, lambda text: text.strip().casefold()):
        for group in (places, rooms):
            found = [each for each in group if each.name and spell(each.name) == spell(name)]
            if len(found) > 1 and group is rooms:
                raise VetoError(f"{len(found)} rooms are called '{name}'; add a goal to one.")
            if found:
                return found[-1]
    names = [each.name for each in (*places, *rooms) if each.name]
    raise VetoError(f"the map has no place '{name}'; {suggest(name, names)}")
