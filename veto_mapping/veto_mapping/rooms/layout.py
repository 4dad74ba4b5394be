"""The rooms of a map and the doorways between them."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from veto_mapping.level.rooms import find_rooms
from veto_mapping.maps import raster
from veto_mapping.maps.building import Grid
from veto_mapping.maps.raster import Labels

Point = tuple[float, float]
Kind = Literal["room", "corridor", "hall"]


@dataclass(frozen=True)
class Room:
    number: int
    centre: Point
    """A point well inside, in the map."""
    area: float
    """Of its free cells, m2."""
    kind: Kind


@dataclass(frozen=True)
class Doorway:
    ends: tuple[Point, Point]
    """The two jambs, in the map."""
    rooms: tuple[int, int]
    width: float


@dataclass(frozen=True, eq=False)
class Layout:
    labels: Labels
    """In the grid's shape: the number of each free cell's room, from 1, and 0 for none."""
    rooms: tuple[Room, ...]
    """In the order of their numbers."""
    doorways: tuple[Doorway, ...]


def find_layout(grid: Grid) -> Layout:
    labels = find_rooms(grid.free, grid.resolution)
    clearance = raster.distance_to(labels == 0)
    rooms, doorways = [], []
    for number in range(1, int(labels.max()) + 1):
        own = labels == number
        cells = np.argwhere(own)[:, ::-1]
        x, y = grid.to_world(cells[[clearance[own].argmax()]])[0].tolist()
        rooms.append(Room(number, (x, y), len(cells) * grid.resolution**2, "room"))
        rim = raster.grown(own, 1) & (labels > number)
        for other in np.unique(labels[rim]).tolist():
            line = np.argwhere(rim & (labels == other))[:, ::-1]
            along = line[:, np.ptp(line, axis=0).argmax()]
            (ax, ay), (bx, by) = grid.to_world(line[[along.argmin(), along.argmax()]]).tolist()
            width = float(np.hypot(bx - ax, by - ay))
            if 0.5 <= width <= 2.6:
                doorways.append(Doorway(((ax, ay), (bx, by)), (number, other), width))
    return Layout(labels, tuple(rooms), tuple(doorways))
