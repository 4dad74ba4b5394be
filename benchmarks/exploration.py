"""A real map, revealed as a robot with a noisy laser would map it."""

import contextlib
import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from veto_common.geometry import Floats, Pose
from veto_mapping.maps import raster
from veto_mapping.maps.building import FREE, OCCUPIED, UNKNOWN, BuildingMap, Grid
from veto_mapping.maps.placement import start_poses
from veto_mapping.planning.planner import NoPathError, Planner

CELL_M = 0.05
BEAMS = 360
RANGE_M = 12.0
NOISE_M = 0.015
POSE_NOISE = (0.01, 0.01, 0.002)
HIT, MISS, SURE = 3, -1, 12
RADIUS_M = 0.25


def explore(building: BuildingMap, step_m: float, seed: int = 0) -> Iterator[tuple[Pose, Grid]]:
    """Without end, a pose and the map so far for each scan."""
    random, world = np.random.default_rng(seed), building.grid
    xmin, ymin, xmax, ymax = (math.floor(value) for value in world.bounds)
    shape = (round((ymax - ymin + 3) / CELL_M), round((xmax - xmin + 3) / CELL_M))
    grid = Grid(np.full(shape, UNKNOWN, dtype=np.int8), CELL_M, Pose(xmin - 1, ymin - 1))
    evidence = np.zeros(shape, dtype=np.int8).ravel()
    steps = np.arange(0, RANGE_M, min(CELL_M, world.resolution) * 0.7)

    def cells_at(pose: Pose, points: Floats) -> NDArray[np.intp]:
        columns, rows = np.rint(grid.to_cells(pose.apply(points))).astype(np.intp).T
        return np.asarray(np.ravel_multi_index((rows, columns), shape, mode="clip"))

    for pose in _tour(building, step_m, random):
        angles = np.arange(BEAMS) * math.tau / BEAMS + random.uniform()
        beams = np.column_stack((np.cos(angles), np.sin(angles)))
        rays = beams[:, None] * steps[:, None]
        values = world.values_at(pose.apply(rays.reshape(-1, 2))).reshape(BEAMS, -1)
        blocked = (values != FREE) & (steps > 0.1)
        ranges = np.where(blocked.any(axis=1), steps[blocked.argmax(axis=1)], np.inf)
        ranges += random.normal(0, NOISE_M, BEAMS)
        believed = pose.compose(Pose(*random.normal(0, POSE_NOISE).tolist()))
        returned = np.isfinite(ranges)
        hits = cells_at(believed, beams[returned] * ranges[returned, None])
        misses = cells_at(believed, rays[steps < ranges[:, None] - CELL_M])
        for cells, change in ((misses, MISS), (hits, HIT)):
            evidence[cells] = (evidence[cells] + change).clip(-SURE, SURE)
            grid.cells.ravel()[cells] = np.where(evidence[cells] > 0, OCCUPIED, FREE)
        yield pose, grid.around(grid.cells != UNKNOWN, 0.5)


def _tour(building: BuildingMap, step_m: float, random: np.random.Generator) -> Iterator[Pose]:
    grid = building.grid
    planner = Planner(grid)
    here = start_poses(building, 1, RADIUS_M)[0]
    goals = np.argwhere(raster.distance_to(~grid.free) * grid.resolution > 2 * RADIUS_M)[:, ::-1]
    while True:
        yield here
        with contextlib.suppress(NoPathError):
            goal = grid.to_world(random.choice(goals, 1))[0]
            path = planner.plan(here, goal.tolist(), RADIUS_M, RADIUS_M)
            along = np.r_[0, np.cumsum(np.hypot(*np.diff(path, axis=0).T))]
            for distance in np.arange(step_m, along[-1], step_m):
                x, y = (float(np.interp(distance, along, axis)) for axis in path.T)
                here = Pose(x, y, math.atan2(y - here.y, x - here.x))
                yield here
