"""Each tile's share of the decor."""

import itertools
from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np
import shapely
from shapely import Polygon

from veto_common.geometry import Floats
from veto_mapping.level import outlines
from veto_mapping.level.decor import Decor
from veto_mapping.level.live.lattice import TILE_M, Key, corner_of
from veto_mapping.level.live.planes import LAMP_REACH_M
from veto_mapping.maps.building import Fixture


def square_of(key: Key) -> Polygon:
    low, high = corner_of(key), corner_of((key[0] + 1, key[1] + 1))
    return shapely.box(low.x, low.y, high.x, high.y)


@dataclass(frozen=True, eq=False)
class TileDecor:
    direction: float
    floors: list[tuple[int, Polygon]]
    """Cut to the tile."""
    lamps: Floats
    """All that shine on the tile."""
    doors: list[Fixture]

    def fingerprint(self) -> int:
        floors = tuple((finish, floor.normalize().wkb) for finish, floor in self.floors)
        lamps = frozenset(map(tuple, self.lamps.tolist()))
        return hash((self.direction, floors, lamps, frozenset(self.doors)))


class DecorIndex:
    def __init__(self, decor: Decor) -> None:
        self.decor = decor
        self._floors = shapely.STRtree([floor for _, floor in decor.floors])
        self._door_keys = np.floor(np.reshape([d.pose[:2] for d in decor.doors], (-1, 2)) / TILE_M)
        self._bounds: dict[Hashable, tuple[float, ...]] = {
            **{(finish, floor.wkb): floor.bounds for finish, floor in decor.floors},
            **{door: door.pose[:2] * 2 for door in decor.doors},
        }
        for x, y, *size in decor.lamps.tolist():
            reach = LAMP_REACH_M
            self._bounds[x, y, *size] = (x - reach, y - reach, x + reach, y + reach)

    def differences(self, other: "DecorIndex") -> set[Key]:
        """The tiles near anything that only one of the two has."""
        keys: set[Key] = set()
        for item in self._bounds.keys() ^ other._bounds.keys():
            bounds = self._bounds.get(item) or other._bounds[item]
            left, bottom, right, top = (int(value // TILE_M) for value in bounds)
            keys.update(itertools.product(range(left, right + 1), range(bottom, top + 1)))
        return keys

    def of(self, key: Key) -> TileDecor:
        decor, square = self.decor, square_of(key)
        floors = [
            (decor.floors[index][0], part)
            for index in sorted(self._floors.query(square).tolist())
            for part in outlines.polygons_in([decor.floors[index][1].intersection(square)])
        ]
        offsets = np.abs(decor.lamps[:, :2] - np.add(key, 0.5) * TILE_M)
        lamps = decor.lamps[(offsets < TILE_M / 2 + LAMP_REACH_M).all(axis=1)]
        own = np.flatnonzero((self._door_keys == key).all(axis=1))
        return TileDecor(decor.direction, floors, lamps, [decor.doors[index] for index in own])
