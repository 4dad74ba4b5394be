"""Tables that are on no map. A laser meets only their legs, and a low robot passes under."""

import itertools
from collections.abc import Sequence

import numpy as np

from veto_sim.cameras.moment import Block
from veto_sim.world import World

UNDERSIDE_M, TOP_M, LEG_M = 0.66, 0.76, 0.05
TEAL, STEEL = 0x3FA7B8, 0x3A3F46


def blocks_of(corners: Sequence[float]) -> tuple[Block, ...]:
    """Four numbers a table: x and y of two opposite corners."""
    blocks = []
    for (west, east), (south, north) in (
        np.sort(np.reshape(corners, (-1, 2, 2)), axis=1).transpose(0, 2, 1).tolist()
    ):
        blocks.append(Block(west, south, east, north, TOP_M, TEAL, UNDERSIDE_M))
        for x, y in itertools.product((west, east - LEG_M), (south, north - LEG_M)):
            blocks.append(Block(x, y, x + LEG_M, y + LEG_M, UNDERSIDE_M, STEEL))
    return tuple(blocks)


def set_up(world: World, blocks: Sequence[Block]) -> None:
    for west, south, east, north, height, _, bottom in blocks:
        row = world.add_box(np.array([(west, south), (east, south), (east, north), (west, north)]))
        world.boxes[row, -1] = -bottom if bottom else height
