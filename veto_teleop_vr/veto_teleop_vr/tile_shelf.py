"""A live level's tiles, and what each operator still lacks of them."""

import math
from collections.abc import Iterable, Mapping

from veto_teleop_vr import protocol

Key = tuple[int, int]

UNBUILT = 0
BATCH_BYTES = 64_000
"""A batch ends with the tile that passes this size."""


class TileShelf:
    """The newest version of each tile, held once for all operators."""

    def __init__(self) -> None:
        self.tiles: dict[Key, protocol.Tile] = {}
        self.textures = b""
        self.is_known = False
        """False until the map server has said which tiles there are."""
        self.index: Mapping[Key, int] = {}

    def update(self, index: Mapping[Key, int], tiles: Iterable[protocol.Tile]) -> None:
        """A tile in the index stays as it is until its new version comes."""
        self.is_known, self.index = True, index
        self.tiles.update({(tile.column, tile.row): tile for tile in tiles})
        for key in self.tiles.keys() - index.keys():
            del self.tiles[key]

    def missing(self) -> list[Key]:
        """The tiles to ask the map server for: built before this node joined, or lost."""
        return [
            key
            for key, digest in self.index.items()
            if digest != UNBUILT and (key not in self.tiles or self.tiles[key].digest != digest)
        ]


class TileFeed:
    """One client's place. It holds digests, never tiles, so a slow client costs no memory."""

    def __init__(self, shelf: TileShelf) -> None:
        self._shelf = shelf
        self._digests: dict[Key, int] = {}
        self._keys: set[Key] | None = None
        self._textures = b""

    def next_batch(self, x: float, y: float) -> protocol.TileBatch | None:
        """What the client lacks, nearest to (x, y) first, or None when it has everything."""
        shelf = self._shelf
        if not shelf.textures or not shelf.is_known:
            return None
        keys = None
        if self._keys != set(shelf.index):
            self._keys = set(shelf.index)
            self._digests = {key: old for key, old in self._digests.items() if key in self._keys}
            keys = [number for key in self._keys for number in key]
        textures = b"" if self._textures == shelf.textures else shelf.textures
        self._textures = shelf.textures
        stale = [key for key, tile in shelf.tiles.items() if self._digests.get(key) != tile.digest]
        here = (x / protocol.TILE_M - 0.5, y / protocol.TILE_M - 0.5)
        tiles, size = [], 0
        for key in sorted(stale, key=lambda key: math.dist(key, here)):
            if size >= BATCH_BYTES:
                break
            tiles.append(shelf.tiles[key])
            self._digests[key] = tiles[-1].digest
            size += len(tiles[-1].data)
        if not tiles and keys is None and not textures:
            return None
        return protocol.TileBatch(tiles, keys, textures, len(stale) - len(tiles))
