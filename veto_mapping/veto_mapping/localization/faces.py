"""The shape of a map's obstacles at each cell of their outlines. Lengths are in cells."""

import math

import numpy as np
from numba import njit
from numpy.typing import NDArray

from veto_common.geometry import Floats
from veto_mapping.maps.building import FREE, OCCUPIED_FROM

X, Y, NORMAL_X, NORMAL_Y, IS_FLAT, FRONT, BACK, THICKNESS = range(8)
"""A row of the table: the cell's centre, its normal, and how far the obstacle's two faces are along
and against that. A face that the map has never seen is NaN."""
COLUMNS = 8

FLAT_COHERENCE = 0.7
STEP = 0.125
SIDESTEPS = (-0.8, -0.4, 0.0, 0.4, 0.8)

Cells = NDArray[np.int8]
Slopes = NDArray[np.int16]


@njit(cache=True, nogil=True)
def describe(
    cells: Cells, outline: NDArray[np.int64], by_x: Slopes, by_y: Slopes, reach: int
) -> Floats:
    """A row for each (column, row) of `outline`, from the slopes of the blurred obstacles within
    `reach`. The grid has a margin of at least 3 * reach + 5 around its obstacles."""
    table, deepest = np.empty((len(outline), COLUMNS)), 3.0 * reach
    for index in range(len(outline)):
        column, row = outline[index, 0], outline[index, 1]
        xx = xy = yy = 0.0
        for near_row in range(row - reach, row + reach + 1):
            for near_column in range(column - reach, column + reach + 1):
                if (near_row - row) ** 2 + (near_column - column) ** 2 <= reach * (reach + 1):
                    dx, dy = float(by_x[near_row, near_column]), float(by_y[near_row, near_column])
                    xx, xy, yy = xx + dx * dx, xy + dx * dy, yy + dy * dy
        angle = math.atan2(2 * xy, xx - yy) / 2
        x, y, nx, ny = column + 0.5, row + 0.5, math.cos(angle), math.sin(angle)
        front, front_is_open = _face(cells, x, y, nx, ny, deepest)
        back, back_is_open = _face(cells, x, y, -nx, -ny, deepest)
        # A thin wall with no floor beside it was seen from afar, and either side may be the one.
        is_lone = not (front_is_open or back_is_open) and max(front, back) < deepest
        entry = table[index]
        entry[X], entry[Y], entry[NORMAL_X], entry[NORMAL_Y] = x, y, nx, ny
        entry[IS_FLAT] = math.hypot(2 * xy, xx - yy) > FLAT_COHERENCE * (xx + yy)
        entry[FRONT] = front if front_is_open or is_lone else math.nan
        entry[BACK] = back if back_is_open or is_lone else math.nan
        entry[THICKNESS] = min(max(front + back, 0.5), 1.5 * reach)
    return table


@njit(cache=True, nogil=True)
def _face(
    cells: Cells, x: float, y: float, nx: float, ny: float, deepest: float
) -> tuple[float, bool]:
    """How far the obstacle reaches from (x, y) along (nx, ny), and whether floor lies beyond."""
    out = 0.5
    while cells[int(y + out * ny), int(x + out * nx)] >= OCCUPIED_FROM:
        out += 0.5
        if out > deepest:
            return deepest, False
    # A slanted wall is a staircase, so take the mean of a few probes from outside.
    total, count = 0.0, 0
    for aside in SIDESTEPS:
        depth = out + 0.5 - STEP / 2
        while depth > out - 2.0:
            row, column = int(y + depth * ny + aside * nx), int(x + depth * nx - aside * ny)
            if cells[row, column] >= OCCUPIED_FROM:
                total, count = total + depth + STEP / 2, count + 1
                break
            depth -= STEP
    is_open = False
    for beyond in (0.25, 1.25, 2.25):
        value = cells[int(y + (out + beyond) * ny), int(x + (out + beyond) * nx)]
        is_open = is_open or FREE <= value < OCCUPIED_FROM
    return (total / count if count else out), is_open
