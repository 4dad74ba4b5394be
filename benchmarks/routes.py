"""Places to start and routes to drive, found without VETO's planner."""

import functools
import math
import random
from pathlib import Path

import numpy as np
from scipy import ndimage
from skimage.graph import MCP_Geometric

from benchmarks.rig import site
from veto_common.geometry import Floats, Pose
from veto_common.places import KEEP_OUT
from veto_mapping.maps import raster
from veto_mapping.maps.building import Grid
from veto_mapping.maps.indoors import enclosed

CELL = 0.05
COMFORTABLE = 0.5
"""A route keeps this much beside the robot where it can."""


@functools.cache
def _floor(path: Path) -> tuple[Grid, Floats, Floats]:
    """The grid, each cell's distance to all that is not open floor, and the same indoors only."""
    building = site(path).building
    grid = building.grid.coarsened(CELL)
    barred = ~grid.free
    keep_outs = [np.array(zone.points) for zone in building.zones if zone.kind == KEEP_OUT]
    for corners in (*keep_outs, *building.unmapped):
        raster.draw(barred, grid.to_cells(corners))
    room = ndimage.distance_transform_edt(~np.pad(barred, 1, constant_values=True))[1:-1, 1:-1] - 1
    room *= grid.resolution
    return grid, room, room * enclosed(grid)


@functools.cache
def _spots(path: Path, clearance: float) -> Floats:
    grid, _, indoors = _floor(path)
    return grid.to_world(np.argwhere(indoors > clearance)[:, ::-1])


def random_spot(path: Path, clearance: float, chance: random.Random) -> Pose:
    spots = _spots(path, clearance)
    x, y = spots[chance.randrange(len(spots))].tolist()
    return Pose(x, y, chance.uniform(-math.pi, math.pi))


def random_route(
    path: Path, start: Pose, half_width: float, span: tuple[float, float], chance: random.Random
) -> Floats | None:
    """Rows of x, y and the room beside the robot, to a goal whose distance is within `span`."""
    grid, room, _ = _floor(path)
    column, row = np.rint(grid.to_cells(np.array([start[:2]]))[0]).astype(int).tolist()
    reach = round(1.2 * span[1] / grid.resolution)
    top, left = max(0, row - reach), max(0, column - reach)
    spare = room[top : row + reach, left : column + reach] - half_width
    costs = np.where(
        spare >= 0.1 - grid.resolution / 2, 1 + 20 * np.maximum(COMFORTABLE - spare, 0) ** 2, -1
    )
    search = MCP_Geometric(costs)
    totals, _ = search.find_costs([(row - top, column - left)])
    cells = np.argwhere(np.isfinite(totals) & (spare > 0.3))
    distances = np.hypot(*(cells - (row - top, column - left)).T) * grid.resolution
    goals = cells[(span[0] < distances) & (distances < span[1])]
    if not len(goals):
        return None
    route = np.array(search.traceback(tuple(goals[chance.randrange(len(goals))])))
    points = grid.to_world((route + np.array([top, left]))[:, ::-1])
    smooth = ndimage.gaussian_filter1d(points, 0.15 / grid.resolution, axis=0, mode="nearest")
    return np.column_stack((smooth, spare[route[:, 0], route[:, 1]]))
