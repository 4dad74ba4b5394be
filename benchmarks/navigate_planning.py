"""Times the planner against scikit-image's route_through_array on the same grid."""

import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.navigate_drive import planner_of
from benchmarks.navigate_goals import SCIKIT_GRAPH, SPARE_M, distances
from benchmarks.rig import model_named
from veto_mapping.planning.planner import needs_of

PATH_M = 75.0
TOLERANCE_M = 1.0
PATHS_A_MAP = 20
STARTS_A_MAP = 150
REPEATS = 3


class Timing(NamedTuple):
    ours_s: float
    baseline_s: float
    length_m: float


def time_planning(path: Path, random: np.random.Generator) -> list[Timing]:
    """Nothing for a map that holds no path this long."""
    planner, footprint = planner_of(path), model_named("patrolbot").footprint
    terrain, size = planner.terrain, (footprint.width / 2, footprint.radius)
    roomy = terrain.room >= size[0] + SPARE_M
    # The baseline is handed the same passable nodes, ready made, and does no smoothing.
    costs = np.where(terrain.room >= needs_of(*size).least, 1.0, -1.0)
    starts, timings = np.argwhere(roomy), list[Timing]()
    hopeless = np.zeros_like(roomy)
    for _ in range(STARTS_A_MAP if len(starts) else 0):
        start = random.choice(starts)
        if hopeless[tuple(start)]:
            continue
        far, _ = distances(costs > 0, start, terrain.cell)
        # From a point d away, nothing lies more than d further off than it does from here.
        hopeless |= far < PATH_M - TOLERANCE_M - far[np.isfinite(far)].max()
        goals = np.argwhere(roomy & (np.abs(far - PATH_M) < TOLERANCE_M))
        if len(goals):
            goal = random.choice(goals)
            first, last = terrain.to_world(np.array([start, goal], dtype=np.float64)[:, ::-1])
            ours = partial(planner.plan, first, last, *size)
            theirs = partial(SCIKIT_GRAPH.route_through_array, costs, tuple(start), tuple(goal))
            length = float(np.hypot(*np.diff(ours(), axis=0).T).sum())
            timings.append(Timing(_quickest(ours), _quickest(theirs), length))
        if len(timings) == PATHS_A_MAP:
            break
    return timings


def _quickest(work: Callable[[], object]) -> float:
    times = []
    for _ in range(REPEATS):
        began = time.process_time()
        work()
        times.append(time.process_time() - began)
    return min(times)
