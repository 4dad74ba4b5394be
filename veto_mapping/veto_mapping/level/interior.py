"""The space between a plan's walls: its rooms, its floor and where the lamps hang."""

import math
from dataclasses import dataclass
from functools import partial

import cv2
import numpy as np
import shapely
from numpy.typing import NDArray
from shapely import Polygon

from veto_common.geometry import Floats, Pose
from veto_mapping.level import outlines
from veto_mapping.level.plan import Plan
from veto_mapping.level.rooms import find_rooms, spread
from veto_mapping.maps import raster
from veto_mapping.maps.building import UNKNOWN, Grid, Mask
from veto_mapping.maps.indoors import enclosed
from veto_mapping.maps.raster import Labels

CELL_M = 0.1
MAX_CELLS = 500_000
FLOOR_GAP_M = 0.6
"""The floor bridges unknown space up to twice this wide, such as that between laser rays."""
LAMP_SPACING_M = 2.6
LAMP_ROOM_M = 0.5
MAX_LAMPS = 4000
CARPET_M2 = (5.0, 45.0)
CARPET_SQUARENESS = 0.8
CORRIDOR_SHAPE = 22.0
"""Perimeter squared over area of a rectangle a little over three times as long as wide."""
CARPET_OPENING = 0.16
"""A carpeted room has at most this share of its outline open to other rooms."""


@dataclass(frozen=True, eq=False)
class Interior:
    grid: Grid
    """A coarser copy of the plan's grid, with the same origin."""
    open: Mask
    """The indoor cells that are no wall."""
    rooms: Labels

    def to_map(self, points: Floats) -> Floats:
        return self.grid.origin.apply(points * self.grid.resolution)

    def room_image(self, source: Grid) -> NDArray[np.uint16]:
        """The room of each free cell of the map, top row first as in its image."""
        origin, across, up = self.grid.to_cells(source.to_world(np.eye(3, 2, k=-1)))
        rooms = spread(self.rooms, self.rooms == 0, 2).astype(np.uint16)
        flags = cv2.INTER_NEAREST | cv2.WARP_INVERSE_MAP
        matrix = np.column_stack((across - origin, up - origin, origin))
        image = cv2.warpAffine(rooms, matrix, source.cells.shape[::-1], flags=flags)
        return np.asarray(image * source.free, dtype=np.uint16)[::-1]


def survey(plan: Plan) -> Interior:
    fine = plan.grid
    affordable = fine.resolution * math.ceil(math.sqrt(fine.cells.size / MAX_CELLS))
    grid = fine.coarsened(max(CELL_M, affordable))
    walls = outlines.paint(grid.cells.shape, plan.walls, fine.resolution / grid.resolution)
    clutter = outlines.paint(grid.cells.shape, plan.obstacles, fine.resolution / grid.resolution)
    floor = ((grid.cells != UNKNOWN) | clutter) & ~walls
    # Free space that runs off the edge of the plan is the outside of a map drawn on white.
    labels, _ = raster.regions(floor)
    outer = np.isin(labels, raster.on_border(labels))
    if outer.any():
        floor &= ~outer | enclosed(grid)
    return Interior(grid, floor, find_rooms(floor, grid.resolution))


def floor_outline(source: Grid) -> list[Polygon]:
    """In the map, one calm shape under all that is known."""
    affordable = source.resolution * math.ceil(math.sqrt(source.cells.size / MAX_CELLS))
    grid = source.coarsened(max(CELL_M, affordable))
    known = grid.cells != UNKNOWN
    grid = grid.around(known, FLOOR_GAP_M + 4 * grid.resolution)
    reach = FLOOR_GAP_M / grid.resolution
    floor = ~raster.grown(~raster.grown(grid.cells != UNKNOWN, reach + 1.5), reach)
    shapes = outlines.trace(floor, partial(outlines.simplify, tolerance=1.0))
    return list(shapely.transform(shapes, lambda p: grid.origin.apply(p * grid.resolution)))


def carpets(interior: Interior) -> list[Polygon]:
    """In the map, the floors of the small rooms that walls close in."""
    cell = interior.grid.resolution
    rooms = interior.rooms
    under_walls = spread(rooms, ~interior.open, 1)
    found = []
    for label, window in _windows(under_walls):
        own = rooms[window] == label
        if not CARPET_M2[0] <= np.count_nonzero(own) * cell**2 <= CARPET_M2[1]:
            continue
        rim = raster.grown(own, 1) & ~own
        if (rim & interior.open[window]).sum() > CARPET_OPENING * rim.sum():
            continue
        shapes = outlines.trace(
            under_walls[window] == label, partial(outlines.simplify, tolerance=1)
        )
        room = Polygon(max(shapes, key=lambda shape: shape.area).exterior)
        # The carpet of a ragged room or of a corridor would end in mid-floor.
        box = room.minimum_rotated_rectangle
        if room.area < CARPET_SQUARENESS * box.area or box.length**2 > CORRIDOR_SHAPE * box.area:
            continue
        corner = (window[1].start, window[0].start)
        found.append(Polygon(interior.to_map(shapely.get_coordinates(room) + corner)))
    return found


def lamps(interior: Interior, direction: float) -> Floats:
    """(N, 2) map points: rows centred in each room, and more wherever those leave it dark."""
    cell = interior.grid.resolution
    room = raster.distance_to(~interior.open) * cell
    spacing = max(LAMP_SPACING_M, cell * math.sqrt(interior.open.sum() / MAX_LAMPS)) / cell
    side = 2 * round(0.4 * spacing) + 1
    best_nearby = cv2.dilate(room, np.ones((side, side), dtype=np.uint8))
    suitable = (room >= LAMP_ROOM_M) & (room >= np.minimum(1.0, 0.85 * best_nearby))
    turn = Pose(yaw=direction)
    spots = [np.empty((0, 2))]
    for label, window in _windows(interior.rooms):
        cells = np.argwhere(interior.rooms[window] == label)[:, ::-1]
        turned = turn.inverse().apply(cells + np.array([window[1].start, window[0].start], float))
        axes = []
        for along in turned.T:
            count = max(1, round(np.ptp(along) / spacing))
            axes.append(along.min() + (np.arange(count) + 0.5) * np.ptp(along) / count)
        lattice = turn.apply(np.dstack(np.meshgrid(*axes)).reshape(-1, 2))
        columns, rows = np.rint(lattice).astype(int).clip(0, np.array(room.shape[::-1]) - 1).T
        spots.append(lattice[suitable[rows, columns] & (interior.rooms[rows, columns] == label)])
    points = np.vstack(spots)

    lit = np.zeros(room.shape, dtype=np.uint8)
    for column, row in np.rint(points).astype(int).tolist():
        cv2.circle(lit, (column, row), round(0.85 * spacing), (1,), cv2.FILLED)
    dark = np.column_stack(raster.cells_of(suitable & (lit == 0)))
    extra = []
    for row, column in dark[np.argsort(-room[tuple(dark.T)], kind="stable")].tolist():
        if not lit[row, column]:
            extra.append((column, row))
            cv2.circle(lit, (column, row), round(spacing), (1,), cv2.FILLED)
    return interior.grid.to_world(np.vstack((points, np.reshape(extra, (-1, 2)))))


def _windows(labels: Labels) -> list[tuple[int, tuple[slice, slice]]]:
    """Each label, with the rectangle that holds it and a cell more."""
    rows, columns = raster.cells_of(labels > 0)
    owners = labels[rows, columns].astype(np.intp)
    count = int(labels.max()) + 1
    edges = []
    for along in (rows, columns):
        low, high = np.full(count, sum(labels.shape)), np.zeros(count, dtype=int)
        np.minimum.at(low, owners, along)
        np.maximum.at(high, owners, along)
        edges.append([slice(max(a - 1, 0), b + 2) for a, b in zip(low, high, strict=True)])
    return list(enumerate(zip(edges[0], edges[1], strict=True)))[1:]
