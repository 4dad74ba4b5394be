"""Relaxes a searched path like a band: tension straightens it, and walls push it away."""

import math

import numpy as np
from numba import njit

from veto_common.geometry import Floats
from veto_mapping.maps.raster import Field
from veto_mapping.planning.search import Needs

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
