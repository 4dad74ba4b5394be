"""The points of a scan that are fitted to the map."""

import math
from collections.abc import Sequence

import numpy as np
from numba import njit

from veto_common.geometry import Floats
from veto_common.readings import Fan

MAX_RANGE_M = 25.0
MAX_HITS = 150
MIN_HITS = 10
SPACING_M = 0.08
"""Hits are spread evenly over what is seen, so a person beside the laser is only a few of them."""
FLAT_REACH_M = 0.15
FLAT_RATIO = 0.04

Hits = Floats
"""Rows of x, y, the normal's x and y (zero where the scan is not flat), and the laser's x and y,
all in base_link."""


def hits_of(fans: Sequence[Fan]) -> Hits:
    parts = [np.empty((0, 6))]
    for fan in fans:
        points = fan.hits(MAX_RANGE_M)
        parts.append(_thin(points[np.isfinite(points).all(axis=1)], float(fan.x), float(fan.y)))
    return at_most(np.vstack(parts), MAX_HITS)


def at_most(hits: Hits, count: int) -> Hits:
    return hits if len(hits) <= count else hits[np.arange(count) * len(hits) // count]


@njit(cache=True, nogil=True)
def _thin(points: Floats, laser_x: float, laser_y: float) -> Hits:
    hits, kept = np.zeros((len(points), 6)), 0
    for i in range(len(points)):
        x, y = points[i, 0], points[i, 1]
        if kept and math.hypot(x - hits[kept - 1, 0], y - hits[kept - 1, 1]) < SPACING_M:
            continue
        count, sum_x, sum_y, xx, xy, yy = 1, 0.0, 0.0, 0.0, 0.0, 0.0
        for way in (-1, 1):
            j = i + way
            while 0 <= j < len(points):
                dx, dy = points[j, 0] - x, points[j, 1] - y
                if math.hypot(dx, dy) > FLAT_REACH_M * (3 if j == i + way else 1):
                    break
                count, sum_x, sum_y = count + 1, sum_x + dx, sum_y + dy
                xx, xy, yy, j = xx + dx * dx, xy + dx * dy, yy + dy * dy, j + way
        xx, xy, yy = xx - sum_x**2 / count, xy - sum_x * sum_y / count, yy - sum_y**2 / count
        hit, kept = hits[kept], kept + 1
        hit[0], hit[1], hit[4], hit[5] = x, y, laser_x, laser_y
        if count >= 3 and math.hypot(2 * xy, xx - yy) > (1 - 2 * FLAT_RATIO) * (xx + yy):
            angle = math.atan2(2 * xy, xx - yy) / 2
            hit[2], hit[3] = -math.sin(angle), math.cos(angle)
    return hits[:kept]
