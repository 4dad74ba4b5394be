"""What operators and cameras have said about a map. Its file stays as it is."""

import math
from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import shapely
from shapely import Polygon

from veto_common.places import CORRECTIONS, ERASE, OBJECT, ROOM, WALL, Place, Zone
from veto_mapping.maps import raster
from veto_mapping.maps.building import FREE, OCCUPIED, BuildingMap, Grid, Mask

WALL_THICKNESS_M = 0.1
AROUND_OBJECT_M = 0.3
MOSTLY = 0.6
STANDING_ROOM_M, SEARCHED_M = 0.55, 1.5


class Corrections(NamedTuple):
    zones: tuple[Zone, ...] = ()
    """Of the kinds in CORRECTIONS, and of kind OBJECT for the footprint of a recognised one."""
    names: tuple[Place, ...] = ()
    """Of rooms."""

    @classmethod
    def among(cls, places: Iterable[Place], zones: Iterable[Zone]) -> "Corrections":
        """From all that a scene marks."""
        return cls(
            tuple(zone for zone in zones if zone.kind in (*CORRECTIONS, OBJECT)),
            tuple(place for place in places if place.kind == ROOM),
        )

    def of_kind(self, *kinds: str) -> list[Zone]:
        return [zone for zone in self.zones if zone.kind in kinds]

    def is_replaced(self, guess: Polygon) -> bool:
        """Whether a recognised object stands for this piece of clutter or furniture. What reaches
        much further than the object stays, since the robots still meet it."""
        near = (Polygon(zone.points).buffer(AROUND_OBJECT_M) for zone in self.of_kind(OBJECT))
        return any(area.intersection(guess).area > MOSTLY * guess.area for area in near)


NO_CORRECTIONS = Corrections()


def wall_shape(zone: Zone, thickness: float = WALL_THICKNESS_M) -> Polygon:
    return shapely.LineString(zone.points).buffer(thickness / 2, cap_style="square")


def corrected(grid: Grid, zones: Iterable[Zone]) -> Grid:
    """The map as a laser should see it, which is without the glass."""
    zones = [zone for zone in zones if zone.kind in (ERASE, WALL)]
    if not zones:
        return grid
    cells = grid.cells.copy()
    cells[_covered(grid, [Polygon(zone.points) for zone in zones if zone.kind == ERASE])] = FREE
    cells[_covered(grid, [wall_shape(zone) for zone in zones if zone.kind == WALL])] = OCCUPIED
    return replace(grid, cells=cells)


def corrected_building(building: BuildingMap, zones: Iterable[Zone]) -> BuildingMap:
    zones = list(zones)
    erased = shapely.union_all([Polygon(zone.points) for zone in zones if zone.kind == ERASE])
    return replace(
        building,
        grid=corrected(building.grid, zones),
        unfurnished=building.unfurnished and corrected(building.unfurnished, zones),
        fixtures=tuple(
            each for each in building.fixtures if not erased.contains(Polygon(each.corners))
        ),
    )


def without_replaced(grid: Grid, corrections: Corrections) -> Grid:
    """For a live level: without the loose pieces for which recognised objects stand."""
    areas = [Polygon(zone.points).buffer(AROUND_OBJECT_M) for zone in corrections.of_kind(OBJECT)]
    if not areas:
        return grid
    near = _covered(grid, areas)
    pieces, sizes = raster.regions(grid.occupied, diagonal=True)
    is_replaced = np.bincount(pieces[near], minlength=len(sizes)) > MOSTLY * sizes
    is_replaced[0] = False
    is_gone = is_replaced[pieces] | (near & (grid.cells < FREE))
    return replace(grid, cells=np.where(is_gone, np.int8(FREE), grid.cells))


def within_reach(place: Place, grid: Grid) -> Place:
    """The nearest spot that has room for a robot, facing where `place` faced."""
    span = math.ceil((SEARCHED_M + STANDING_ROOM_M) / grid.resolution)
    column, row = np.rint(grid.to_cells(np.array([(place.x, place.y)]))[0]).astype(int).tolist()
    near = grid.window(row - span, column - span, 2 * span + 1, 2 * span + 1)
    has_room = raster.distance_to(~near.free) * grid.resolution >= STANDING_ROOM_M
    if has_room[span, span] or not has_room.any():
        return place
    spots = near.to_world(np.argwhere(has_room)[:, ::-1])
    x, y = spots[np.hypot(*(spots - (place.x, place.y)).T).argmin()].tolist()
    return replace(place, x=round(x, 2), y=round(y, 2))


def _covered(grid: Grid, shapes: Iterable[Polygon]) -> Mask:
    mask = np.zeros(grid.cells.shape, dtype=np.bool_)
    for shape in shapes:
        raster.draw(mask, grid.to_cells(shapely.get_coordinates(shape.exterior)))
    return mask
