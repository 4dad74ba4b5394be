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


class Needs(NamedTuple):
    """The room that a robot's centre needs, m."""

    least: float
    easy: float
    """To drive straight through without creeping."""
    turning: float
    ample: float


@njit(cache=True)
def cost_of(room: float, needs: Needs) -> float:
    """Of a step, as a multiple of its length."""
    cost = 1.0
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
def _push(keys: Field, nodes: NDArray[np.int32], count: int, key: float, node: int) -> None:
    while count and keys[(count - 1) >> 1] > key:
        parent = (count - 1) >> 1
        keys[count], nodes[count] = keys[parent], nodes[parent]
        count = parent
    keys[count], nodes[count] = key, node


@njit(cache=True)
def _drop_first(keys: Field, nodes: NDArray[np.int32], left: int) -> None:
    key, node, hole = keys[left], nodes[left], 0
    while 2 * hole + 1 < left:
        child = 2 * hole + 1 + int(keys[2 * hole + 2] < keys[2 * hole + 1])
        if keys[child] >= key:
            break
        keys[hole], nodes[hole] = keys[child], nodes[child]
        hole = child
    keys[hole], nodes[hole] = key, node


@njit(cache=True)
def search(
    room: Field, hazard_room: Field, tolls: NDArray[np.uint8], start: int, goal: int, needs: Needs
) -> Floats:
    """The (N, 2) nodes from `start` to `goal`, both flat indices; none if there is no way."""
    width = room.shape[1]
    rooms, hazards, extra = room.ravel(), hazard_room.ravel(), tolls.ravel()
    # Zero stands for unvisited, so that only the pages that the search touches are ever mapped.
    spent = np.zeros(room.size, np.float32)
    came_by = np.empty(room.size, np.int8)
    keys, nodes = np.empty(2 * room.size + 9, np.float32), np.empty(2 * room.size + 9, np.int32)
    across, up = (1, -1, 0, 0, 1, 1, -1, -1), (0, 0, 1, -1, 1, -1, 1, -1)
    goal_row, goal_column = divmod(goal, width)
    keys[0], nodes[0], spent[start], count = 0.0, start, 1.0, 1
    while count and spent[goal] != SETTLED and count + 8 < len(keys):
        node = nodes[0]
        count -= 1
        _drop_first(keys, nodes, count)
        so_far, spent[node] = spent[node], SETTLED
        if so_far == SETTLED:
            continue
        row, column = divmod(node, width)
        for way in range(8):
            other = node + up[way] * width + across[way]
            there = rooms[other]
            # A robot that starts with too little room may go wherever it has no less.
            if spent[other] == SETTLED or there <= 0 or there < min(needs.least, rooms[node]):
                continue
            cost = cost_of(there, needs) + extra[other]
            if hazards[other] < needs.turning:
                cost += HAZARD_COST
            total = so_far + (cost if way < 4 else cost * math.sqrt(2))
            if spent[other] == 0 or total < spent[other]:
                spent[other], came_by[other] = total, way
                dx, dy = abs(column + across[way] - goal_column), abs(row + up[way] - goal_row)
                left = max(dx, dy) + (math.sqrt(2) - 1) * min(dx, dy)
                _push(keys, nodes, count, total + GREED * left, other)
                count += 1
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
