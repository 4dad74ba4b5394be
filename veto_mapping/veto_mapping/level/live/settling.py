"""A steady copy of a restless map: real changes pass at once, and flickering cells never do."""

import statistics
from collections import deque
from typing import TypeVar

import cv2
import numpy as np

from veto_mapping.level.live.lattice import SIDE, UNDECIDED_FROM, Cells, Key, Sheet, sample
from veto_mapping.maps import raster
from veto_mapping.maps.building import FREE, OCCUPIED, OCCUPIED_FROM, UNKNOWN, Grid, Mask

PATCH = 9
"""Changes are counted in squares of this many cells a side."""
MARGIN = PATCH
PROMPT_SURFACE_CELLS = 3
PROMPT_FLOOR_CELLS = 16
LASTING_CELLS = 8
HOLD_S = (1.0, 15.0)
HOLD_MAPS = 2.5
"""Lesser changes must outlast this many maps, within the limits of HOLD_S."""
MOVED_CELLS = 60
"""When this much surface vanishes from one map to the next, the walls have moved."""

Array = TypeVar("Array", Cells, Mask)


class Settler:
    def __init__(self) -> None:
        self.shown = Sheet()
        """Every cell is FREE, OCCUPIED or UNKNOWN."""
        self.walls_moved = False
        """Whether the last map took walls away, as a loop closure does."""
        self._newest = Sheet()
        self._doubts: dict[Key, tuple[float, Mask]] = {}
        """When to look at a tile again, and the cells that have differed since the last look."""
        self._arrivals: deque[float] = deque(maxlen=6)

    def see(self, grid: Grid, now: float) -> dict[Key, Cells]:
        """Take a new map. Returns the new cells of each tile that should change now."""
        sheet = sample(grid)
        self._arrivals.append(now)
        touched = []
        for key in sheet.tiles.keys() | self._newest.tiles.keys():
            cells = self._decided(key, sheet.tiles.get(key))
            if not np.array_equal(cells, self._newest.tiles.get(key, ())):
                self._newest.put(key, cells)
                touched.append(key)
        changes, vanished = {}, 0
        for key in touched:
            newest, shown = (s.window(key, MARGIN).cells for s in (self._newest, self.shown))
            differs, gone = newest != shown, _far_from(shown, newest)
            prompt = _counts(gone | _far_from(newest, shown)) >= PROMPT_SURFACE_CELLS
            prompt |= _counts((newest == UNKNOWN) != (shown == UNKNOWN)) >= PROMPT_FLOOR_CELLS
            passing = _inner(differs & ((_counts(prompt) > 0) | (key not in self._newest.tiles)))
            vanished += int(np.count_nonzero(passing & _inner(gone)))
            if passing.any():
                changes[key] = np.where(passing, _inner(newest), _inner(shown))
            held = _inner(differs) & ~passing
            due, doubted = self._doubts.get(key, (now + self._hold_s(), held))
            self._doubts[key] = (due, doubted & held)
        self.walls_moved = vanished >= MOVED_CELLS
        return changes

    def review(self, now: float) -> dict[Key, Cells]:
        """The new cells of each tile in which lesser changes have lasted."""
        changes = {}
        for key in [key for key, (due, _) in self._doubts.items() if due <= now]:
            _, doubted = self._doubts.pop(key)
            newest, shown = (s.window(key, MARGIN).cells for s in (self._newest, self.shown))
            novel = _inner(_far_from(newest, shown) | _far_from(shown, newest))
            passing = doubted & (novel | (_counts(doubted) >= LASTING_CELLS))
            if passing.any():
                changes[key] = np.where(passing, _inner(newest), _inner(shown))
            held = _inner(newest != shown) & ~passing
            if (held & ~doubted).any():
                self._doubts[key] = (now + self._hold_s(), held)
        return changes

    def _hold_s(self) -> float:
        gaps = np.diff(self._arrivals).tolist() or [0.0]
        return float(np.clip(HOLD_MAPS * statistics.median(gaps), *HOLD_S))

    def _decided(self, key: Key, values: Cells | None) -> Cells:
        if values is None:
            return np.full((SIDE, SIDE), UNKNOWN, dtype=np.int8)
        was_occupied = self._newest.tiles.get(key, UNKNOWN) == OCCUPIED
        occupied = (values >= OCCUPIED_FROM) | ((values >= UNDECIDED_FROM) & was_occupied)
        return np.where(occupied, np.int8(OCCUPIED), np.minimum(values, np.int8(FREE)))


def _inner(window: Array) -> Array:
    return window[MARGIN:-MARGIN, MARGIN:-MARGIN]


def _far_from(cells: Cells, others: Cells) -> Mask:
    """Occupied cells with no occupied one of `others` beside them: more than a surface's jitter."""
    return np.asarray((cells == OCCUPIED) & ~raster.grown(others == OCCUPIED, 1.5))


def _counts(mask: Mask) -> "cv2.typing.MatLike":
    return cv2.boxFilter(raster.as_image(mask), -1, (PATCH, PATCH), normalize=False)
