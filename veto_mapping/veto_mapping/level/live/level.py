"""Which tiles of a live level are out of date, and rebuilding them in order of urgency."""

import math
import zlib
from typing import NamedTuple

import numpy as np

from veto_common.geometry import Floats
from veto_mapping.level.decor import Decor
from veto_mapping.level.live import tile, tile_format
from veto_mapping.level.live.lattice import TILE_M, Cells, Key, Sheet, neighbourhood, reached
from veto_mapping.level.live.settling import Settler
from veto_mapping.maps.building import OCCUPIED, Grid

UNBUILT = 0
FLOOR_REACH = 20
"""In cells: how far new floor can change what counts as a wall."""
CATCH_UP_M_PER_S = 10.0
"""A tile that waits counts as nearer to the robots, so that far ones get their turn."""
DECOR_DELAY_S = 3.0
"""A tile that only has new decor counts as having waited this much less."""


class Tile(NamedTuple):
    key: Key
    digest: int
    data: bytes


class LiveLevel:
    def __init__(self) -> None:
        self.tiles: dict[Key, Tile] = {}
        self.kinds = Sheet()
        self.revision = 0
        """Grows whenever `kinds` changes."""
        self._settler = Settler()
        self._decor = tile.DecorIndex(Decor())
        self._decor_prints: dict[Key, int] = {}
        self._unsorted: set[Key] = set()
        self._stale: set[Key] = set()
        """Tiles in or beside which `kinds` has changed since they were built."""
        self._waiting: dict[Key, float] = {}
        """Tiles to rebuild, and since when."""
        self._moved: set[Key] = set()

    @property
    def backlog(self) -> int:
        return len(self._waiting)

    @property
    def is_sorted(self) -> bool:
        """Whether `kinds` is up to date everywhere."""
        return not self._unsorted

    def index(self) -> dict[Key, int]:
        """Each tile's digest. A tile that may yet be built is listed too, so that a viewer keeps
        its own copy meanwhile when this level has started afresh."""
        digests = {key: built.digest for key, built in self.tiles.items()}
        return dict.fromkeys(self._waiting, UNBUILT) | digests

    def see(self, grid: Grid, now: float) -> None:
        self._accept(self._settler.see(grid, now), now)
        if self._settler.walls_moved:
            self._moved |= self._waiting.keys()

    def review(self, now: float) -> None:
        """Call often: small changes pass only once they have lasted."""
        self._accept(self._settler.review(now), now)

    def decorate(self, decor: Decor, now: float) -> None:
        self._decor = tile.DecorIndex(decor)
        for key, fingerprint in self._decor_prints.items():
            if self._decor.of(key).fingerprint() != fingerprint:
                self._waiting.setdefault(key, now + DECOR_DELAY_S)

    def build_next(self, robots: Floats, now: float) -> Tile | None:
        """Rebuild the most urgent tile of the backlog, and return it if that made it differ.
        `robots` are (N, 2) points."""
        keys = list(self._waiting)
        gaps = (np.add(keys, 0.5) * TILE_M)[:, None] - (robots if len(robots) else np.zeros((1, 2)))
        ages = now - np.array(list(self._waiting.values()))
        key = keys[int(np.argmin(np.hypot(*gaps.T).min(axis=0) - CATCH_UP_M_PER_S * ages))]
        try:
            self._sort_around(key)
            return self._build(key)
        finally:
            del self._waiting[key]
            self._moved.discard(key)

    def _accept(self, changes: dict[Key, Cells], now: float) -> None:
        shown = self._settler.shown
        for key, cells in changes.items():
            surfaces = (cells == OCCUPIED) != (shown.tiles.get(key, 0) == OCCUPIED)
            floor = shown.put(key, cells)
            for near in {
                *reached(key, surfaces, tile.SORT_MARGIN),
                *reached(key, floor, FLOOR_REACH),
            }:
                self._unsorted.add(near)
                self._wait(near, now)

    def _wait(self, key: Key, since: float) -> None:
        self._waiting[key] = min(self._waiting.get(key, math.inf), since)

    def _sort_around(self, key: Key) -> None:
        for near in self._unsorted.intersection(neighbourhood(key)):
            self._unsorted.remove(near)
            changes = self.kinds.put(near, tile.sort_cells(self._settler.shown, near))
            for other in reached(near, changes, tile.MARGIN):
                self._wait(other, self._waiting[near])
                self._stale.add(other)
                self.revision += 1

    def _build(self, key: Key) -> Tile | None:
        decor = self._decor.of(key)
        fingerprint = decor.fingerprint()
        if key not in self._stale and fingerprint == self._decor_prints.get(key, fingerprint):
            return None
        self._stale.discard(key)
        body = tile.build(self.kinds, key, decor)
        if body is None:
            self.tiles.pop(key, None)
            self._decor_prints.pop(key, None)
            return None
        self._decor_prints[key] = fingerprint
        digest = zlib.crc32(body) or 1
        if key in self.tiles and self.tiles[key].digest == digest:
            return None
        self.tiles[key] = Tile(key, digest, tile_format.seal(body, key in self._moved))
        return self.tiles[key]
