"""Fitting one scan to the map. Hits are complex numbers in base_link."""

import cmath
import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from veto_common.geometry import Floats, Pose, wrap_angle
from veto_mapping.localization.surface_map import SurfaceMap

Hits = NDArray[np.complex128]

NOISE_M = 0.03
INDEPENDENT_HITS = 30
"""Errors of the map are shared by neighbouring beams, so a scan is worth only this many."""
MAX_STEPS = 8
SETTLED = 1e-3
ROUGH_WEIGHT = 0.25
MIN_SUPPORT = 0.012
"""A direction that less of the scan than this pins down, as along a corridor, is odometry's."""
LEVER_M = 3.0
"""Makes turns comparable with shifts."""

SEARCH_M, SEARCH_STEP_M = 0.8, 0.1
SEARCH_RAD, SEARCH_STEP_RAD = math.radians(30), math.radians(2)
SEARCH_HITS = 48
SEARCH_BLUR_M = 0.15
CANDIDATES = 5


@dataclass(frozen=True, eq=False)
class Match:
    pose: Pose
    covariance: Floats
    fit: float
    """The share of the hits that lie on the map's surfaces."""


def refine(surfaces: SurfaceMap, hits: Hits, prior: Pose, covariance: Floats) -> Match:
    """An iterated Kalman update with robust point-to-line residuals."""
    noise = math.hypot(NOISE_M, surfaces.resolution / 2)
    scale = np.array([1.0, 1.0, LEVER_M])
    prior_information = np.linalg.inv(covariance * np.outer(scale, scale))
    ranges = np.abs(hits)
    doubt = np.sqrt(covariance[0, 0] + covariance[1, 1] + covariance[2, 2] * ranges**2)
    worth = min(len(hits), INDEPENDENT_HITS) / noise**2
    change = np.zeros(3)
    for step in range(MAX_STEPS):
        arms = hits * cmath.exp(1j * (prior.yaw + change[2] / LEVER_M))
        points = arms + complex(prior.x + change[0], prior.y + change[1])
        nearest = surfaces.nearest(points)
        offsets = points - surfaces.points[nearest]
        gaps, is_flat = np.abs(offsets), surfaces.is_flat[nearest]
        normals = np.where(is_flat, surfaces.normals[nearest], offsets / (gaps + 1e-9)).conj()
        # No beam reaches the far side of a wall.
        visible = (surfaces.facing[nearest] * arms.conj()).real < 0.3 * ranges
        # The gate narrows as the pose settles, and shuts out what the map does not have.
        gate = 2 * noise + doubt * 0.5**step
        weights = visible * np.where(is_flat, 1, ROUGH_WEIGHT) / (1 + (gaps / gate) ** 2) ** 2
        slopes = np.array([normals.real, -normals.imag, -(arms * normals).imag / LEVER_M])
        weighted = slopes * (weights / len(hits))
        support, axes = np.linalg.eigh(weighted @ slopes.T)
        axes = axes * (support > MIN_SUPPORT * weights.mean())
        information = worth * (axes * support) @ axes.T + prior_information
        pull = worth * axes @ (axes.T @ (weighted @ (offsets * normals).real))
        move = np.linalg.solve(information, -pull - prior_information @ change)
        change += move
        if np.abs(move).max() < SETTLED and doubt.max() * 0.5**step < 2 * noise:
            break
    x, y, turn = (change / scale).tolist()
    return Match(
        Pose(prior.x + x, prior.y + y, wrap_angle(prior.yaw + turn)),
        np.linalg.inv(information) / np.outer(scale, scale),
        float(np.mean(visible & (gaps < 2.5 * noise))),
    )


def search(surfaces: SurfaceMap, hits: Hits, around: Pose) -> list[Pose]:
    """The few distinct poses near `around` where the scan fits best, to a coarse step."""
    hits = hits[:: math.ceil(len(hits) / SEARCH_HITS)]
    steps = np.arange(-SEARCH_M, SEARCH_M + 1e-6, SEARCH_STEP_M)
    shifts = (steps + 1j * steps[:, None]).ravel()
    turns = np.arange(-SEARCH_RAD, SEARCH_RAD + 1e-6, SEARCH_STEP_RAD)
    arms = np.exp(1j * (around.yaw + turns))[:, None] * hits + complex(around.x, around.y)
    distances = surfaces.distances(arms[:, None] + shifts[:, None])
    scores = np.maximum(0, 1 - (distances / SEARCH_BLUR_M) ** 2).mean(axis=2)
    # Where many poses fit alike, as along a corridor, the nearest wins.
    scores -= 0.05 * np.abs(shifts) + 0.02 * np.abs(turns)[:, None]
    found = []
    for _ in range(CANDIDATES):
        turn, shift = np.unravel_index(scores.argmax(), scores.shape)
        x, y = around.x + shifts[shift].real, around.y + shifts[shift].imag
        found.append(Pose(float(x), float(y), wrap_angle(around.yaw + float(turns[turn]))))
        alike = np.abs(turns - turns[turn]) < 2.5 * SEARCH_STEP_RAD
        scores[np.ix_(alike, np.abs(shifts - shifts[shift]) < 1.2 * SEARCH_STEP_M)] = -np.inf
    return found
