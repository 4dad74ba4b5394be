"""Rooms as an operator has split and joined them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from veto_common.geometry import Floats
from veto_common.places import JOIN, SPLIT, Zone
from veto_mapping.maps import raster
from veto_mapping.maps.building import Grid
from veto_mapping.maps.raster import Labels
from veto_mapping.rooms.layout import Layout, Room

OVERSHOOT_M = 0.6
"""A line that ends this near to a wall is taken to reach it."""
SMALLEST_M2 = 1.0


def redrawn(layout: Layout, grid: Grid, zones: Sequence[Zone]) -> Layout:
    """Other rooms keep their numbers. One that is joined to another is left with no cells."""
    splits, joins = ([np.array(z.points) for z in zones if z.kind == k] for k in (SPLIT, JOIN))
    if not splits and not joins:
        return layout
    labels, rooms = layout.labels.copy(), list(layout.rooms)
    for ends in splits:
        _split(labels, rooms, grid, ends)
    doorways = layout.doorways
    for ends in joins:
        first, second = sorted(_rooms_at(labels, grid, ends))
        if first and first != second:
            labels[labels == second] = first
            rooms[first - 1] = _measured(rooms[first - 1], labels, grid)
            rooms[second - 1] = replace(rooms[second - 1], area=0.0)
            doorways = tuple(way for way in doorways if way.rooms != (first, second))
    return Layout(labels, tuple(rooms), doorways)


def _split(labels: Labels, rooms: list[Room], grid: Grid, ends: Floats) -> None:
    (number,) = _rooms_at(labels, grid, ends.mean(axis=0, keepdims=True))
    if not number:
        return
    beyond = (ends[1] - ends[0]) * OVERSHOOT_M / np.hypot(*(ends[1] - ends[0]))
    line = np.zeros(labels.shape, dtype=np.bool_)
    raster.draw(line, grid.to_cells(np.array([ends[0] - beyond, ends[1] + beyond])))
    parts, sizes = raster.regions((labels == number) & ~line)
    whole = rooms[number - 1]
    for part in np.argsort(-sizes, kind="stable")[1:].tolist():
        if sizes[part] * grid.resolution**2 < SMALLEST_M2:
            break
        labels[parts == part] = len(rooms) + 1
        rooms.append(_measured(replace(whole, number=len(rooms) + 1), labels, grid))
    rooms[number - 1] = _measured(whole, labels, grid)


def _rooms_at(labels: Labels, grid: Grid, points: Floats) -> list[int]:
    height, width = labels.shape
    cells = np.rint(grid.to_cells(points)).astype(int).tolist()
    return [int(labels[y, x]) if 0 <= y < height and 0 <= x < width else 0 for x, y in cells]


def _measured(room: Room, labels: Labels, grid: Grid) -> Room:
    """Its centre is the spot that is furthest from its outline."""
    own = labels == room.number
    row, column = np.unravel_index(raster.distance_to(~own).argmax(), own.shape)
    x, y = grid.to_world(np.array([(column, row)]))[0].tolist()
    return replace(room, centre=(x, y), area=float(own.sum()) * grid.resolution**2)
