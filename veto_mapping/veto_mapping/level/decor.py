"""What a level gets from its rooms: floors, lamps, door frames and names."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from shapely import Polygon

from veto_common.geometry import Floats
from veto_common.places import Place
from veto_mapping.level.surfaces import CARPETS, STONE, WOOD
from veto_mapping.maps.building import Fixture, Grid
from veto_mapping.rooms.layout import Layout, Room

CARPET_M2 = (4.0, 45.0)
"""A smaller room keeps the stone floor, and a larger one gets wood."""


@dataclass(frozen=True, eq=False)
class Decor:
    """All in the map."""

    direction: float = 0.0
    """That of the building, which tiles, boards and lamps follow."""
    floors: list[tuple[int, Polygon]] = field(default_factory=list)
    """Finishes other than stone, and where they lie."""
    lamps: Floats = field(default_factory=lambda: np.empty((0, 4)))
    """Rows of x, y, and the size along and across `direction`."""
    doors: list[Fixture] = field(default_factory=list)
    rooms: list[Place] = field(default_factory=list)


def finish_of(room: Room, number: int) -> int:
    if room.kind == "corridor" or room.area < CARPET_M2[0]:
        return STONE
    if room.kind == "hall" or room.area > CARPET_M2[1]:
        return WOOD
    return CARPETS[number % len(CARPETS)]


def goal_names(layout: Layout, grid: Grid, places: Sequence[Place]) -> dict[int, str]:
    """For each room that has named goals in it, the name of the one nearest to its centre."""
    goals = [place for place in places if place.kind == "goal" and place.name]
    spots = np.array([(goal.x, goal.y) for goal in goals]).reshape(-1, 2)
    height, width = layout.labels.shape
    found: dict[int, tuple[float, str]] = {}
    for goal, (column, row) in zip(goals, np.rint(grid.to_cells(spots)).tolist(), strict=True):
        inside = 0 <= row < height and 0 <= column < width
        if number := inside and int(layout.labels[int(row), int(column)]):
            x, y = layout.rooms[number - 1].centre
            rival = (float(np.hypot(goal.x - x, goal.y - y)), goal.name)
            found[number] = min(found.get(number, rival), rival)
    return {number: name for number, (_, name) in found.items()}


def label_of(room: Room, number: int, goal_name: str | None) -> Place:
    return Place(room.kind, goal_name or f"{room.kind.title()} {number}", *room.centre)
