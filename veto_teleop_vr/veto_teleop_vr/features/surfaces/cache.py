"""The newest of each block of the mesh or the pictures, and which each operator still lacks."""

import math
from collections.abc import Iterable

from veto_common.surface_blocks import HEAD, Block, gone
from veto_teleop_vr.features.surfaces.messages import SURFACE_COLUMN_BLOCKS, SurfaceBatch

BATCH_BYTES = 48_000
BLOCK_VOXELS = 8


class SurfaceCache:
    def __init__(self) -> None:
        self.voxel = 0.0
        self.blocks: dict[Block, bytes] = {}
        self.feeds: set[SurfaceFeed] = set()
        self._next: tuple[int, int] | None = None

    def update(self, epoch: int, sequence: int, voxel: float, changed: dict[Block, bytes]) -> bool:
        """False if something was missed, so that all must be asked for again."""
        if not sequence:
            self.voxel, self.blocks, self._next = voxel, {}, (epoch, 0)
            for feed in self.feeds:
                feed.start_afresh()
        if self._next != (epoch, sequence):
            return False
        self._next = epoch, sequence + 1
        for block, packed in changed.items():
            self.blocks[block] = packed
            if len(packed) == HEAD.size:
                del self.blocks[block]
        for feed in self.feeds:
            feed.lack(changed)
        return True


class SurfaceFeed:
    """One client's place. It holds the blocks' names only, so a slow client queues nothing."""

    def __init__(self, cache: SurfaceCache) -> None:
        self._cache = cache
        self._columns: dict[tuple[int, int], set[Block]] = {}
        self.start_afresh()

    def start_afresh(self) -> None:
        self._columns, self._is_afresh = {}, True
        self.lack(self._cache.blocks)

    def lack(self, blocks: Iterable[Block]) -> None:
        side = SURFACE_COLUMN_BLOCKS
        for block in blocks:
            self._columns.setdefault((block[0] // side, block[1] // side), set()).add(block)

    def next_batch(self, x: float, y: float) -> SurfaceBatch | None:
        cache = self._cache
        data = bytearray()
        if not cache.voxel or not (self._columns or self._is_afresh):
            return None
        here = [n / (cache.voxel * BLOCK_VOXELS * SURFACE_COLUMN_BLOCKS) - 0.5 for n in (x, y)]
        for column in sorted(self._columns, key=lambda each: math.dist(each, here)):
            lacking = self._columns[column]
            while lacking and len(data) < BATCH_BYTES:
                block = lacking.pop()
                data += cache.blocks.get(block) or gone(block)
            if lacking:
                break
            del self._columns[column]
        is_afresh, self._is_afresh = self._is_afresh, False
        return SurfaceBatch(cache.voxel, is_afresh, bytes(data), len(self._columns))
