"""Finds where a scan lies in the map: which way is up, its unit, its floor and its pose."""

import math
from typing import NamedTuple

import cv2
import numpy as np
from scipy.ndimage import map_coordinates
from scipy.optimize import least_squares

from veto_common.errors import VetoError
from veto_common.geometry import Floats, Pose, wrap_angle
from veto_common.places import Place
from veto_mapping.maps import raster
from veto_mapping.maps.building import Grid

Z_UP, Y_UP = np.eye(3), np.array([[1.0, 0, 0], [0, 0, -1], [0, 1, 0]])
UNITS_M = (1.0, 0.01, 0.001)
HEIGHTS_M = (1.2, 12.0)
"""Of a scan, from its floor to its top. Only one of the units gives such a height."""
FLOOR_STEP_M = 0.02
LASER_HEIGHTS_M = (0.15, 0.6)
FINE_M, COARSE_M, MOST_CELLS = 0.05, 0.2, 250_000
TURNS = 180
REFINED = 16
ON_WALL_M = 0.1
LEAST_FIT, RIVAL_SHARE = 0.5, 0.95
ELSEWHERE_M, ELSEWHERE_RAD = 1.0, 0.2
NEAR_M, NEAR_RAD = 3.0, math.radians(45)
MIN_SLICE, MAX_SLICE = 40, 3000
NARROWEST_M = 0.8


class Alignment(NamedTuple):
    fit: float
    """The share of the scan, at a laser's height, that lies on the map's obstacles."""
    middle: Pose
    matrix: Floats
    """4 by 4, from the file's frame to the map."""


def align(points: Floats, grid: Grid, ups: list[Floats], near: Place | None) -> Alignment:
    """`near` is roughly where the scan's middle is, and perhaps where its x axis points."""
    if not grid.occupied.any():
        raise VetoError("the map has no walls to align it to.")
    grid = grid.coarsened(FINE_M)
    grid = grid.around(grid.occupied, 1.0)
    found = [each for up in ups for each in _alignments(points, grid, up, near)]
    if not found:
        raise VetoError(
            "it shows no floor with walls on it. It must stand upright along y or z, be in m, cm "
            "or mm, and be from {:g} to {:g} m high.".format(*HEIGHTS_M)
        )
    best, *others = sorted(found, key=lambda each: -each.fit)
    if best.fit < LEAST_FIT:
        raise VetoError(
            f"it does not fit the map: at best, {best.fit:.0%} of its walls lie on the map's, and "
            f"{LEAST_FIT:.0%} are needed."
        )
    for other in others:
        if other.fit > RIVAL_SHARE * best.fit and _is_elsewhere(best.middle, other.middle):
            one, two = ("[{:.1f}, {:.1f}, {:.2f}]".format(*each.middle) for each in (best, other))
            raise VetoError(f"it fits the map at {one} and at {two}; give one as its `near`.")
    return best


def _is_elsewhere(one: Pose, other: Pose) -> bool:
    is_turned = abs(wrap_angle(one.yaw - other.yaw)) > ELSEWHERE_RAD
    return is_turned or one.distance_to(other) > ELSEWHERE_M


def _alignments(points: Floats, grid: Grid, up: Floats, near: Place | None) -> list[Alignment]:
    upright = points @ up.T
    low, high = np.percentile(upright[:, 2], (0.5, 99.5))
    unit = next((each for each in UNITS_M if HEIGHTS_M[0] < (high - low) * each < HEIGHTS_M[1]), 0)
    if not unit:
        return []
    upright *= unit
    floor = _floor_of(upright[:, 2], low * unit)
    heights = upright[:, 2] - floor
    walls = upright[(heights > LASER_HEIGHTS_M[0]) & (heights < LASER_HEIGHTS_M[1]), :2]
    walls = walls[np.unique(np.floor(walls / FINE_M), axis=0, return_index=True)[1]]
    if len(walls) < MIN_SLICE:
        return []
    middle = np.percentile(walls, (2, 98), axis=0).mean(axis=0)
    walls = (walls - middle)[:: len(walls) // MAX_SLICE + 1]
    # Strays, such as what was seen through a window, would only make the search larger.
    walls = walls[np.hypot(*walls.T) < math.hypot(*grid.cells.shape) * grid.resolution]
    # Taken for lying on its side and in a smaller unit, a scan is a sliver that fits any wall.
    if len(walls) < MIN_SLICE or min(cv2.minAreaRect(walls.astype(np.float32))[1]) < NARROWEST_M:
        return []
    distances = raster.distance_to(grid.occupied & raster.grown(grid.free, 1.5)) * grid.resolution
    alignments = []
    for guess in _guesses(walls, grid, near):
        fit, pose = _refined(walls, grid, distances, guess)
        cos, sin = math.cos(pose.yaw), math.sin(pose.yaw)
        matrix = np.eye(4)
        matrix[:3, :3] = np.array([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]]) @ up * unit
        matrix[:3, 3] = *pose.apply(-middle[None])[0], -floor
        alignments.append(Alignment(fit, pose, matrix))
    return alignments


def _floor_of(heights: Floats, lowest: float) -> float:
    """The busiest level in the lowest half metre."""
    counts, edges = np.histogram(heights, np.arange(lowest - 0.1, lowest + 0.5, FLOOR_STEP_M))
    level = edges[counts.argmax()] + FLOOR_STEP_M / 2
    return float(np.median(np.append(heights[np.abs(heights - level) < 2 * FLOOR_STEP_M], level)))


def _guesses(walls: Floats, grid: Grid, near: Place | None) -> list[Pose]:
    """The likeliest poses, from a correlation with the map at every heading."""
    cell = max(COARSE_M, grid.resolution * math.sqrt(grid.cells.size / MOST_CELLS))
    coarse = grid.coarsened(cell)
    surfaces = coarse.occupied & raster.grown(~coarse.occupied, 1.5)
    reach = math.ceil(np.hypot(*walls.T).max() / coarse.resolution) + 1
    nearness = np.pad(np.exp(-(raster.distance_to(surfaces) ** 2) / 2), reach)
    spots = coarse.to_world(np.indices(surfaces.shape)[::-1].reshape(2, -1).T)
    is_allowed = np.hypot(*(spots - (near.x, near.y)).T) < NEAR_M if near else np.ones(len(spots))
    scored = []
    for yaw in np.linspace(-math.pi, math.pi, TURNS, endpoint=False).tolist():
        if near and near.yaw is not None and abs(wrap_angle(yaw - near.yaw)) > NEAR_RAD:
            continue
        turned = Pose(yaw=yaw - coarse.origin.yaw).apply(walls) / coarse.resolution
        columns, rows = np.rint(turned).astype(int).T + reach
        stamp = np.zeros((2 * reach + 1,) * 2, np.float32)
        np.add.at(stamp, (rows, columns), 1)
        scores = cv2.matchTemplate(nearness, stamp, cv2.TM_CCORR).ravel() * is_allowed
        # The runner-up shows whether the building has two such rooms.
        for _ in range(2):
            best = int(scores.argmax())
            if scores[best] > 0:
                scored.append((float(scores[best]), Pose(*spots[best].tolist())._replace(yaw=yaw)))
            scores[np.abs(spots - spots[best]).max(axis=1) < ELSEWHERE_M] = 0
    guesses: list[Pose] = []
    for _, pose in sorted(scored, reverse=True):
        if len(guesses) < REFINED and all(_is_elsewhere(pose, other) for other in guesses):
            guesses.append(pose)
    return guesses


def _refined(walls: Floats, grid: Grid, distances: raster.Field, guess: Pose) -> tuple[float, Pose]:
    def gaps(step: Floats) -> Floats:
        cells = grid.to_cells(guess.compose(Pose(*step.tolist())).apply(walls))
        return np.asarray(map_coordinates(distances, cells.T[::-1], float, order=1, cval=9.0))

    step = np.zeros(3)
    for scale in (2 * COARSE_M, FINE_M):
        step = least_squares(gaps, step, loss="cauchy", f_scale=scale, max_nfev=30).x
    return float((gaps(step) < ON_WALL_M).mean()), guess.compose(Pose(*step.tolist()))
