"""Straight lines along the walls of a grid."""

import itertools
from collections.abc import Iterator

import cv2
import numpy as np

from veto_common.geometry import Floats
from veto_mapping.maps import raster
from veto_mapping.maps.building import Grid, Mask

SHORTEST_LINE_M = 0.4
STRAIGHT_WITHIN_CELLS = 1.5
SAME_WALL_CELLS = 1.5
MOST_COVERED_SHARE = 0.6


def wall_lines(grid: Grid) -> Floats:
    """(N, 4): x1, y1, x2 and y2 in the map."""
    shortest = max(SHORTEST_LINE_M / grid.resolution, 3)
    runs = sorted(_straight_runs(grid.occupied, shortest), key=len, reverse=True)
    covered = np.zeros(grid.cells.shape, dtype=np.uint8)
    lines = []
    for run in runs:
        columns, rows = run.astype(np.intp).T
        # An outline passes along both sides of a thin wall.
        if covered[rows, columns].mean() <= MOST_COVERED_SHARE:
            lines.append(ends := _fitted(run))
            start, end = np.rint(ends).astype(int).tolist()
            cv2.line(covered, start, end, (1,), int(2 * SAME_WALL_CELLS))
    return grid.to_world(np.reshape(lines, (-1, 2))).reshape(-1, 4)


def _straight_runs(occupied: Mask, shortest: float) -> Iterator[Floats]:
    outlines, _ = cv2.findContours(raster.as_image(occupied), cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)
    for outline in outlines:
        if len(outline) < 2 * shortest:
            continue
        corners = cv2.approxPolyDP(outline, STRAIGHT_WITHIN_CELLS, True).reshape(-1, 2)
        ring = outline.reshape(-1, 2).astype(np.float64)
        is_corner = np.isin(
            ring.view(np.complex128), corners.astype(np.float64).view(np.complex128)
        )
        breaks = np.flatnonzero(is_corner).tolist()
        twice = np.vstack((ring, ring))
        for start, end in itertools.pairwise([*breaks, breaks[0] + len(ring)]):
            if np.hypot(*(twice[end] - twice[start])) >= shortest:
                yield twice[start : end + 1]


def _fitted(run: Floats) -> Floats:
    centre = run.mean(axis=0)
    offsets = run - centre
    direction = np.linalg.eigh(offsets.T @ offsets)[1][:, 1]
    along = offsets @ direction
    ends: Floats = centre + np.outer((along.min(), along.max()), direction)
    return ends
