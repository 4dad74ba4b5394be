"""Compiling the kernels, or loading them from the cache, before any robot waits for them."""

import numpy as np

from veto_common.geometry import Pose
from veto_mapping.maps.building import BuildingMap, Grid
from veto_robit.model import Footprint
from veto_sim.world import Hull, World


def warm_up() -> None:
    world = World(BuildingMap("empty", Grid(np.zeros((2, 2), np.int8), 1.0, Pose())))
    hull = Hull(world, Footprint(0.2, 0.2, 0.4), 1.0, Pose(1.0, 1.0))
    hull.sweep(0.1, 0.1)
    hull.cast(np.zeros((1, 4)), 1.0)
