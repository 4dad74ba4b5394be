"""Relaxes a searched path like a band: tension straightens it, and walls push it away."""

import math

import numpy as np
from numba import njit
from numpy.typing import NDArray

from veto_common.geometry import Floats
from veto_mapping.maps.raster import Field
from veto_mapping.planning.search import Needs, cost_of

SHORTCUT_SPANS = (256, 128, 64, 32, 16)
ROUNDS = 60
SOFT_PUSH = 0.04
FIRM_PUSH = 0.25
STRONGEST_PUSH_M = 0.035


def resampled(path: Floats, spacing: float) -> Floats:
    """Evenly spaced points along `path`, with both of its ends."""
    along = np.concatenate(([0.0], np.cumsum(np.hypot(*np.diff(path, axis=0).T))))
    stations = np.linspace(0, along[-1], max(2, round(along[-1] / spacing) + 1))
    return np.column_stack([np.interp(stations, along, axis) for axis in path.T])


@njit(cache=True)
def room_at(room: Field, x: float, y: float) -> float:
    height, width = room.shape
    if not (0 <= x < width - 1 and 0 <= y < height - 1):
        return 0.0
    column, row = int(x), int(y)
    right, up = x - column, y - row
    below: float = room[row, column] * (1 - right) + room[row, column + 1] * right
    above: float = room[row + 1, column] * (1 - right) + room[row + 1, column + 1] * right
    return below * (1 - up) + above * up


@njit(cache=True)
def _price(
    points: Floats, room: Field, hazard_room: Field, tolls: NDArray[np.uint8], needs: Needs
) -> tuple[float, float]:
    """What the search would charge for a run of points, and the least room along it."""
    total, least = 0.0, math.inf
    for index in range(1, len(points)):
        x, y = points[index, 0], points[index, 1]
        here, node = room_at(room, x, y), (round(y), round(x))
        step = math.sqrt((x - points[index - 1, 0]) ** 2 + (y - points[index - 1, 1]) ** 2)
        total += step * (cost_of(here, hazard_room[node], needs) + tolls[node])
        least = min(least, here)
    return total, least


@njit(cache=True)
def straighten(
    path: Floats, room: Field, hazard_room: Field, tolls: NDArray[np.uint8], needs: Needs
) -> None:
    """A search moves in only eight directions. Put straight lines in wherever they cost less."""
    for span in SHORTCUT_SPANS:
        for first in range(0, len(path) - 2, span // 2):
            run = path[first : first + span + 1]
            line = np.empty_like(run)
            for index in range(len(run)):
                for axis in range(2):
                    change = (run[-1, axis] - run[0, axis]) * index / (len(run) - 1)
                    line[index, axis] = run[0, axis] + change
            price, least = _price(line, room, hazard_room, tolls, needs)
            if least >= needs.turning and price < _price(run, room, hazard_room, tolls, needs)[0]:
                for index in range(len(run)):
                    run[index, 0], run[index, 1] = line[index, 0], line[index, 1]


@njit(cache=True)
def relax(path: Floats, room: Field, hazard_room: Field, cell: float, needs: Needs) -> None:
    """Move the inner nodes of `path`, never into less room than the robot needs."""
    for _ in range(ROUNDS):
        for index in range(1, len(path) - 1):
            old_x, old_y = path[index, 0], path[index, 1]
            dx, dy = (
                path[index + 1, 0] - path[index - 1, 0],
                path[index + 1, 1] - path[index - 1, 1],
            )
            x = old_x + 0.7 * (path[index - 1, 0] + dx / 2 - old_x)
            y = old_y + 0.7 * (path[index - 1, 1] + dy / 2 - old_y)
            here = room_at(room, x, y)
            if here < needs.ample:
                length = max(math.sqrt(dx * dx + dy * dy), 1e-9)
                left_x, left_y = -dy / length, dx / length
                # A slope taken across the ridge is zero on it, which centres the path in a door.
                rise = room_at(room, x + left_x, y + left_y) - room_at(room, x - left_x, y - left_y)
                push = SOFT_PUSH * (needs.ample - here) + FIRM_PUSH * max(needs.turning - here, 0)
                shift = min(push, STRONGEST_PUSH_M) * rise / (2 * cell * cell)
                x, y = x + shift * left_x, y + shift * left_y
                here = room_at(room, x, y)
                if here < needs.least and here < room_at(room, old_x, old_y):
                    continue
            hazard = hazard_room[round(y), round(x)]
            if hazard >= min(needs.easy, hazard_room[round(old_y), round(old_x)]):
                path[index, 0], path[index, 1] = x, y
