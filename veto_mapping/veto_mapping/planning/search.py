"""A* over the room at each node. Points are (column, row), and room is in metres."""

import math
from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from veto_common.geometry import Floats
from veto_mapping.maps.raster import Field

HAZARD_COST = 8.0
NEAR_COST = 1.5
TIGHT_COST = 8.0
SQUEEZE_COST = 30.0
WRONG_SIDE_COST = 2
GREED = 1.2
"""Overrating the distance left spares most of the search, and smoothing hides what it costs."""
SETTLED = -1.0
BUCKETS = 512


class Needs(NamedTuple):
    """The room that a robot's centre needs, m."""

    least: float
    easy: float
    """To drive straight through without creeping."""
    turning: float
    ample: float


@njit(cache=True, error_model="numpy", fastmath={"arcp"})
def cost_of(room: float, hazard_room: float, needs: Needs) -> float:
    """Of a step, as a multiple of its length."""
    cost = 1.0 + HAZARD_COST * (hazard_room < needs.turning)
    if room < needs.ample:
        cost += NEAR_COST * ((needs.ample - room) / (needs.ample - needs.least)) ** 2
        if room < needs.turning:
            cost += TIGHT_COST * (needs.turning - room) / (needs.turning - needs.least)
        if room < needs.easy:
            cost += SQUEEZE_COST * (needs.easy - room) / (needs.easy - needs.least)
    return cost


@njit(cache=True)
def add_obstacles(
    room: Field, tolls: NDArray[np.uint8], points: Floats, start: Floats, cell: float, reach: float
) -> None:
    """Take the points from the room. Passing on their left costs a toll, so that two robots
    which meet both keep right."""
    height, width = room.shape
    span = int(reach / cell) + 1
    for index in range(len(points)):
        x, y = points[index, 0], points[index, 1]
        ahead_x, ahead_y = x - start[0], y - start[1]
        far = math.hypot(ahead_x, ahead_y)
        for row in range(max(int(y) - span, 0), min(int(y) + span + 1, height)):
            for column in range(max(int(x) - span, 0), min(int(x) + span + 1, width)):
                distance = math.sqrt((column - x) ** 2 + (row - y) ** 2) * cell
                if distance < reach:
                    room[row, column] = min(room[row, column], distance)
                    if ahead_x * (row - y) - ahead_y * (column - x) > far * span / 2:
                        tolls[row, column] = WRONG_SIDE_COST


@njit(cache=True)
def _left(columns: int, rows: int) -> float:
    """The shortest way in eight directions."""
    return max(abs(columns), abs(rows)) + (math.sqrt(2) - 1) * min(abs(columns), abs(rows))


@njit(cache=True, error_model="numpy")
def search(
    room: Field, hazard_room: Field, tolls: NDArray[np.uint8], start: int, goal: int, needs: Needs
) -> Floats:
    """The (N, 2) nodes from `start` to `goal`, both flat indices; none if there is no way.
    `start` must have some room, and the rim of the arrays none."""
    width = room.shape[1]
    rooms, hazards, extra = room.ravel(), hazard_room.ravel(), tolls.ravel()
    # Zero stands for unvisited, so that only the pages that the search touches are ever mapped.
    spent = np.zeros(room.size, np.float32)
    came_by = np.empty(room.size, np.int8)
    # The frontier is a ring of buckets, one for each whole cost, which is faster than a heap.
    # A bucket is a chain of rows of node and next row. Rows are reused, and row 0 ends a chain.
    buckets = np.zeros(BUCKETS, np.int32)
    entries = np.empty((room.size + 16, 2), np.int32)
    across, up = (1, -1, 0, 0, 1, 1, -1, -1), (0, 0, 1, -1, 1, -1, 1, -1)
    goal_row, goal_column = divmod(goal, width)
    level = int(GREED * _left(start % width - goal_column, start // width - goal_row))
    entries[1, 0], entries[1, 1], buckets[level % BUCKETS], spent[start] = start, 0, 1, 1.0
    waiting, used, spare = 1, 1, 0
    while 0 < waiting < room.size and spent[goal] != SETTLED:
        entry = buckets[level % BUCKETS]
        if not entry:
            level += 1
            continue
        node, buckets[level % BUCKETS] = entries[entry, 0], entries[entry, 1]
        entries[entry, 1], spare, waiting = spare, entry, waiting - 1
        so_far, spent[node] = spent[node], SETTLED
        if so_far == SETTLED:
            continue
        row, column = divmod(node, width)
        # A robot that starts with too little room may go wherever it has no less.
        least = min(needs.least, rooms[node])
        for way in range(8):
            other = np.uint32(node + up[way] * width + across[way])
            best, step = spent[other], 1.0 if way < 4 else math.sqrt(2)
            if (best != 0 and best <= so_far + step) or rooms[other] < least:
                continue
            total = so_far + step * (cost_of(rooms[other], hazards[other], needs) + extra[other])
            if best == 0 or total < best:
                spent[other], came_by[other] = total, way
                left = _left(column + across[way] - goal_column, row + up[way] - goal_row)
                bucket = min(max(int(total + GREED * left), level), level + BUCKETS - 1) % BUCKETS
                if spare:
                    entry, spare = spare, entries[spare, 1]
                else:
                    entry = used = used + 1
                entries[entry, 0], entries[entry, 1] = other, buckets[bucket]
                buckets[bucket], waiting = entry, waiting + 1
    if spent[goal] != SETTLED:
        return np.empty((0, 2))
    trail = [goal]
    while trail[-1] != start:
        way = came_by[trail[-1]]
        trail.append(trail[-1] - up[way] * width - across[way])
    path = np.empty((len(trail), 2))
    for index, step in enumerate(trail[::-1]):
        path[index, 1], path[index, 0] = divmod(step, width)
    return path
