"""Robust Gauss-Newton over poses in the plane."""

import math

import numpy as np
from numba import njit
from numpy.typing import NDArray
from scipy.sparse import csc_matrix
from scipy.sparse.linalg import splu

from veto_common.geometry import Floats

LENGTH, FIRM, COLUMNS = 12, 13, 14
"""A link's row holds its motion, its information by rows, and then these."""
GIVES_WAY_AT = 10.0
"""The squared error, in standard deviations, at which a link counts for half."""
DAMPING = 1e-6
DENSE_UP_TO = 30
SETTLED_M = 0.004

Indices = NDArray[np.int64]


def solve(poses: Floats, free: Indices, ends: Indices, links: Floats, steps: int) -> float:
    """Move the `free` rows of `poses`. Returns the cost of the links that touch them."""
    slots = np.full(len(poses), -1, np.int64)
    slots[free] = np.arange(len(free))
    size, is_settled = 3 * len(free), not len(free)
    for step in range(steps + 1):
        cost, gradient, rows, columns, values = _linearise(poses, slots, len(free), ends, links)
        if is_settled or step == steps:
            break
        if len(free) <= DENSE_UP_TO:
            dense = np.bincount(rows * size + columns, values, size * size).reshape(size, size)
            move = np.linalg.solve(dense, -gradient)
        else:
            sparse = csc_matrix((values, (rows, columns)), (size, size))
            options = {"SymmetricMode": True}
            move = splu(sparse, "MMD_AT_PLUS_A", 0.0, options=options).solve(-gradient)
        poses[free] += move.reshape(-1, 3)
        is_settled = np.abs(move).max() < SETTLED_M
    return float(cost)


@njit(cache=True, nogil=True)
def _linearise(
    poses: Floats, slots: Indices, free: int, ends: Indices, links: Floats
) -> tuple[float, Floats, Indices, Indices, Floats]:
    """The cost, its gradient, and its Hessian as entries."""
    most = 9 * free + 18 * len(ends)
    rows, columns, values = np.empty(most, np.int64), np.empty(most, np.int64), np.empty(most)
    for entry in range(9 * free):
        corner = entry // 9 * 3
        rows[entry], columns[entry] = corner + entry % 9 // 3, corner + entry % 3
        values[entry] = DAMPING * (rows[entry] == columns[entry])
    gradient, size, cost = np.zeros(3 * free), 9 * free, 0.0
    error, slopes, weighted = np.empty(3), np.zeros((3, 6)), np.empty((3, 6))
    for link in range(len(ends)):
        start, end = ends[link, 0], ends[link, 1]
        if slots[start] < 0 and slots[end] < 0:
            continue
        cos, sin = math.cos(poses[start, 2]), math.sin(poses[start, 2])
        dx, dy = poses[end, 0] - poses[start, 0], poses[end, 1] - poses[start, 1]
        x, y = cos * dx + sin * dy, cos * dy - sin * dx
        error[0], error[1] = x - links[link, 0], y - links[link, 1]
        error[2] = (poses[end, 2] - poses[start, 2] - links[link, 2] + math.pi) % math.tau - math.pi
        slopes[0, 3], slopes[0, 4], slopes[1, 3], slopes[1, 4] = cos, sin, -sin, cos
        slopes[0, 0], slopes[0, 1], slopes[1, 0], slopes[1, 1] = -cos, -sin, sin, -cos
        slopes[0, 2], slopes[1, 2], slopes[2, 2], slopes[2, 5] = y, -x, -1.0, 1.0
        squared = 0.0
        for entry in range(9):
            squared += error[entry // 3] * links[link, 3 + entry] * error[entry % 3]
        weight = 1.0 if links[link, FIRM] else 1 / (1 + squared / GIVES_WAY_AT)
        cost += squared if links[link, FIRM] else -GIVES_WAY_AT * math.log(weight)
        for entry in range(18):
            row, column, total = entry // 6, entry % 6, 0.0
            for k in range(3):
                total += links[link, 3 + 3 * row + k] * slopes[k, column]
            weighted[row, column] = weight * total
        for one in range(6):
            slot = slots[ends[link, one // 3]]
            if slot < 0:
                continue
            for k in range(3):
                gradient[3 * slot + one % 3] += weighted[k, one] * error[k]
            for other in range(6):
                beside, value = slots[ends[link, other // 3]], 0.0
                for k in range(3):
                    value += slopes[k, one] * weighted[k, other]
                if beside == slot:
                    values[9 * slot + one % 3 * 3 + other % 3] += value
                elif beside >= 0:
                    rows[size], columns[size] = 3 * slot + one % 3, 3 * beside + other % 3
                    values[size], size = value, size + 1
    return cost, gradient, rows[:size], columns[:size], values[:size]
