"""Compiling the planner's kernels, or loading them from the cache, before a robot waits."""

import contextlib

import numpy as np

from veto_common.geometry import Pose
from veto_mapping.maps.building import Grid
from veto_mapping.planning.planner import NoPathError, Planner


def warm_up() -> None:
    planner = Planner(Grid(np.zeros((30, 30), np.int8), 0.1, Pose()))
    planner.plan((0.5, 0.5), (2.5, 2.5), 0.1, 0.1, np.array([(1.5, 1.5)]))
    with contextlib.suppress(NoPathError):
        planner.plan((0.5, 0.5), (0.01, 0.01), 0.2, 0.2)
