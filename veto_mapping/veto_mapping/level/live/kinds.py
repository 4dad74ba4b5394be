"""What each cell of a live map is to the level: floor, clutter or wall."""

import numpy as np

from veto_mapping.level import plan
from veto_mapping.level.live.lattice import CELL_M, Cells, Key, Sheet
from veto_mapping.maps.building import FREE, OCCUPIED, Grid, Mask

CLUTTER, WALL = OCCUPIED - 1, OCCUPIED
WALL_FILL, CLUTTER_FILL = 1, 2
"""Parts of the same that the map does not have occupied. Any other cell is FREE or UNKNOWN."""

SORT_MARGIN = round(plan.BUILDING_M / CELL_M)
"""What reaches further than this from a tile is a wall anyway."""


def sort_cells(shown: Sheet, key: Key, source_cell: float) -> Cells:
    grid = shown.window(key, SORT_MARGIN)
    inner = (slice(SORT_MARGIN, -SORT_MARGIN),) * 2
    kinds, occupied = grid.cells[inner], grid.occupied
    if occupied.any():
        walls, clutter = (mask[inner] for mask in plan.classify(grid, source_cell, live=True))
        occupied = occupied[inner]
        kinds[occupied] = FREE
        kinds[walls] = np.where(occupied[walls], WALL, WALL_FILL)
        kinds[clutter] = np.where(occupied[clutter], CLUTTER, CLUTTER_FILL)
    return kinds


def wall_cells(kinds: Grid) -> Mask:
    return np.asarray((kinds.cells == WALL) | (kinds.cells == WALL_FILL))


def clutter_cells(kinds: Grid) -> Mask:
    return np.asarray((kinds.cells == CLUTTER) | (kinds.cells == CLUTTER_FILL))


def as_map(kinds: Grid) -> Grid:
    cells = np.where(kinds.cells >= CLUTTER, np.int8(OCCUPIED), np.minimum(kinds.cells, FREE))
    return Grid(cells, kinds.resolution, kinds.origin)
