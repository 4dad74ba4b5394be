"""Telling the inside of a building from the outside, given only its obstacles."""

import math

import cv2
import numpy as np

from veto_common.geometry import Floats
from veto_mapping.maps import raster
from veto_mapping.maps.building import Grid, Mask

DIRECTIONS = 24
SURVEY_CELL_M = 0.2
SURVEY_MAX_SIDE = 400
ENCLOSED_SHARE = 0.68
CRACK_M = 0.3
"""Gaps in an outline up to this wide are flaws of the map."""
SEALED_ROOM_M2 = 6.0
"""A smaller space with no way in is the inside of a wall or a cupboard."""
SEED_RADIUS_M = 1.0


def enclosed(grid: Grid) -> Mask:
    """The cells from which most directions lead to an obstacle, however many gaps there are."""
    longest = max(grid.cells.shape) * grid.resolution
    coarse = grid.coarsened(max(SURVEY_CELL_M, longest / SURVEY_MAX_SIDE))
    obstacles = coarse.occupied.astype(np.float32)
    height, width = obstacles.shape
    side = math.ceil(math.hypot(height, width)) + 2
    share = np.zeros_like(obstacles)
    for degrees in np.arange(0, 180, 360 / DIRECTIONS):
        turn = cv2.getRotationMatrix2D((width / 2, height / 2), float(degrees), 1.0)
        turn[:, 2] += ((side - width) / 2, (side - height) / 2)
        turned = cv2.warpAffine(obstacles, turn, (side, side)) > 0.25
        hits = np.logical_or.accumulate(turned, axis=0).astype(np.float32)
        hits += np.logical_or.accumulate(turned[::-1], axis=0)[::-1]
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        share += cv2.warpAffine(hits, turn, (width, height), flags=flags) / DIRECTIONS
    factor = round(coarse.resolution / grid.resolution)
    fine = cv2.resize(cv2.GaussianBlur(share, (0, 0), 1.5), None, fx=factor, fy=factor)
    return np.asarray(fine[: grid.cells.shape[0], : grid.cells.shape[1]] >= ENCLOSED_SHARE)


def infer_free(grid: Grid, seeds: Floats) -> Mask:
    """The floor of a map that records only obstacles. `seeds` are (N, 2) points on it."""
    occupied = grid.occupied
    seeds = seeds[grid.values_at(seeds) >= 0]
    columns, rows = np.rint(grid.to_cells(seeds)).astype(int).T
    crack = CRACK_M / 2 / grid.resolution
    wide = ~raster.grown(occupied, crack)
    labels, _ = raster.regions(wide)
    outside = raster.grown(np.isin(labels, raster.on_border(labels)), crack + 1)
    free = ~outside & ~occupied
    surrounded = enclosed(grid) & ~occupied
    if outside[rows, columns].any() or free.sum() < surrounded.sum() / 2:
        # The outline leaks, as those of scanned buildings do.
        seeded = np.zeros_like(free)
        seeded[rows, columns] = True
        free |= (surrounded | raster.grown(seeded, SEED_RADIUS_M / grid.resolution)) & ~occupied
    labels, areas = raster.regions(free)
    keep = areas >= min(SEALED_ROOM_M2 / grid.resolution**2, areas.max())
    keep &= np.bincount(labels[wide], minlength=len(areas)) > 0
    keep[labels[rows, columns]] = True
    keep[0] = False
    return keep[labels]
