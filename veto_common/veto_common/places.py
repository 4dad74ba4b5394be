"""Named places and zones of a map."""

from dataclasses import dataclass

KEEP_OUT = "keep_out"
HAZARD = "hazard"
LOST_BELOW = 0.25
"""The localisation confidence under which a robot's place in the map is a guess."""


@dataclass(frozen=True)
class Place:
    kind: str
    """goal, home or dock."""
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
