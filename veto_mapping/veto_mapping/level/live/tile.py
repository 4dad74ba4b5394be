"""One tile of a live level: which of its cells are walls, and from that its meshes and light."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
import shapely
from numpy.typing import NDArray
from shapely import Polygon

from veto_common.geometry import Floats
from veto_mapping.level import doors, lighting, outlines, plan, surfaces
from veto_mapping.level.decor import Decor
from veto_mapping.level.live import smoothing
from veto_mapping.level.live.lattice import CELL_M, SIDE, TILE_M, Cells, Key, Sheet, corner_of
from veto_mapping.level.live.tile_format import Layer, Meshes, pack_body
from veto_mapping.level.mesh import Mesh, colour
from veto_mapping.level.passages import keep_open, narrowed_passages, tight_ways
from veto_mapping.maps import raster
from veto_mapping.maps.building import FREE, OCCUPIED, UNKNOWN, Fixture, Grid, Mask
from veto_mapping.maps.raster import Field

PADDING, CLUTTER, CLUTTER_FILL, WALL = 1, OCCUPIED - 1, 2, OCCUPIED
"""With FREE and UNKNOWN, what a cell is to the level. The map has CLUTTER and WALL occupied, and
their PADDING and CLUTTER_FILL not."""

SORT_MARGIN = round(plan.BUILDING_M / CELL_M)
"""What reaches further than this from a tile is a wall anyway."""
MARGIN = smoothing.REACH + 8
PIXEL_CELLS = 2
PLANE_MARGIN = 4
"""In pixels: walls take their light from a little way in front of them."""
LAMP_REACH_M = 3.5 * lighting.POOL_M
RAY_GAP_M = 0.2
"""The floor bridges unknown space up to twice this wide, as lies between far laser rays."""
SMALL_M = 1.1
"""Clutter up to this size lies whole in the margin of every tile that it touches."""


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

    def of(self, key: Key) -> TileDecor:
        decor, square = self.decor, _square(key)
        floors = [
            (decor.floors[index][0], part)
            for index in sorted(self._floors.query(square).tolist())
            for part in outlines.polygons_in([decor.floors[index][1].intersection(square)])
        ]
        offsets = np.abs(decor.lamps[:, :2] - np.add(key, 0.5) * TILE_M)
        lamps = decor.lamps[(offsets < TILE_M / 2 + LAMP_REACH_M).all(axis=1)]
        own = np.flatnonzero((self._door_keys == key).all(axis=1))
        return TileDecor(decor.direction, floors, lamps, [decor.doors[index] for index in own])


def sort_cells(shown: Sheet, key: Key) -> Cells:
    grid = shown.window(key, SORT_MARGIN)
    inner = (slice(SORT_MARGIN, -SORT_MARGIN),) * 2
    kinds, occupied = grid.cells[inner], grid.occupied
    if occupied.any():
        walls, clutter = (mask[inner] for mask in plan.classify(grid, live=True))
        occupied = occupied[inner]
        kinds[walls] = np.where(occupied[walls], WALL, PADDING)
        kinds[clutter] = np.where(occupied[clutter], CLUTTER, CLUTTER_FILL)
    return kinds


def wall_cells(kinds: Cells) -> Mask:
    return np.asarray((kinds == WALL) | (kinds == PADDING))


def clutter_cells(kinds: Cells) -> Mask:
    return np.asarray((kinds == CLUTTER) | (kinds == CLUTTER_FILL))


def as_map(kinds: Grid) -> Grid:
    cells = np.where(kinds.cells >= CLUTTER, OCCUPIED, np.minimum(kinds.cells, FREE))
    return Grid(cells.astype(np.int8), kinds.resolution, kinds.origin)


def build(kinds: Sheet, key: Key, decor: TileDecor) -> bytes | None:
    """The tile's body, or None where there is nothing to show."""
    grid = kinds.window(key, MARGIN)
    walls, clutter = wall_cells(grid.cells), clutter_cells(grid.cells)
    explored = _explored(grid.cells, walls)
    inner = (slice(MARGIN, -MARGIN),) * 2
    if (grid.cells[inner] == UNKNOWN).all() and _cropped(explored).max() < 0.2:
        return None
    framed = [door for door in decor.doors if _stands_in_walls(door, grid, walls)]
    solids = _solids(grid, walls, clutter, decor.direction, framed)
    square, direction = [_square(key)], decor.direction
    stone, wood, carpet = surfaces.floors(square, decor.floors, direction)
    lamps = decor.lamps[(np.floor(decor.lamps[:, :2] / TILE_M) == key).all(axis=1)]
    meshes = Meshes(
        solids,
        [(Layer.STONE, stone), (Layer.BOARDS, wood), (Layer.CARPET, carpet)],
        [
            (Layer.CEILING, surfaces.ceiling(square, direction)),
            (Layer.LAMP, surfaces.lights(lamps, direction)),
        ],
    )
    return pack_body(corner_of(key), meshes, _planes(grid, walls, clutter, explored, decor.lamps))


def _square(key: Key) -> Polygon:
    low, high = corner_of(key), corner_of((key[0] + 1, key[1] + 1))
    return shapely.box(low.x, low.y, high.x, high.y)


def _stands_in_walls(door: Fixture, grid: Grid, walls: Mask) -> bool:
    """Rooms are found later than walls, so a door may be left behind when those move."""
    across = np.outer((-1, 1, 0), (0, door.width / 2 + doors.POST_M / 2))
    columns, rows = np.rint(grid.to_cells(door.pose.apply(across))).astype(int).T
    left, right, middle = (
        walls[r - 2 : r + 3, c - 2 : c + 3].any() for r, c in zip(rows, columns, strict=True)
    )
    return bool(left and right and not middle)


def _solids(
    grid: Grid, walls: Mask, clutter: Mask, direction: float, framed: Sequence[Fixture]
) -> list[tuple[Layer, Mesh]]:
    if not walls.any() and not clutter.any():
        return []
    wall_shapes = smoothing.clip(outlines.trace(walls, smoothing.smooth), MARGIN, MARGIN + SIDE)
    things = outlines.trace(clutter, lambda ring: _clutter_outline(ring, direction))
    slack = plan.SLACK_M / CELL_M
    passages = narrowed_passages(tight_ways(as_map(grid)), wall_shapes + things, CELL_M, slack)

    def in_map(shapes: list[Polygon]) -> list[Polygon]:
        kept = np.array(keep_open(shapes, passages, slack), dtype=object)
        return list(shapely.transform(kept, lambda points: grid.origin.apply(points * CELL_M)))

    # Size alone gives a thing its height and colour, so that both stay put as the map changes.
    bounds = shapely.bounds(np.array(things, dtype=object))
    sizes = (bounds[:, 2:] - bounds[:, :2]).max(axis=1) * CELL_M
    grades = np.digitize(sizes, (plan.SPECK_M, SMALL_M / 2, SMALL_M))
    heights = np.linspace(*surfaces.OBSTACLE_M, len(surfaces.CLUTTER))
    blocks, block_grades = [], []
    for grade in np.unique(grades).tolist():
        own = [things[index] for index in np.flatnonzero(grades == grade)]
        blocks += in_map(smoothing.clip(own, MARGIN, MARGIN + SIDE))
        block_grades += [grade] * (len(blocks) - len(block_grades))
    tints = np.array([colour(code) for code in surfaces.CLUTTER[::-1]])[block_grades]
    trim = surfaces.blocks(blocks, heights[block_grades], tints)
    if framed:
        doors.add_frames(trim, framed)
    return [(Layer.PLASTER, surfaces.walls(in_map(wall_shapes), list(framed))), (Layer.GRAIN, trim)]


def _clutter_outline(ring: Floats, direction: float) -> Floats:
    is_small = np.ptp(ring, axis=0).max() * CELL_M <= SMALL_M
    return plan.obstacle_outline(ring, CELL_M, direction) if is_small else smoothing.smooth(ring)


def _explored(kinds: Cells, walls: Mask) -> Field:
    """1 on known floor, fading over the frontier. Walls count for neither side, so that the floor
    reaches them and shows nowhere behind them."""
    reach = RAY_GAP_M / CELL_M
    floor = ~raster.grown(~raster.grown((kinds != UNKNOWN) & ~walls, reach), reach) & ~walls
    shares = (cv2.GaussianBlur(_shrunk(mask), (0, 0), 1.1) for mask in (floor, ~walls))
    return np.asarray(next(shares) / (next(shares) + 1e-3), dtype=np.float32)


def _planes(
    grid: Grid, walls: Mask, clutter: Mask, explored: Field, lamps: Floats
) -> NDArray[np.uint8]:
    pixel = CELL_M * PIXEL_CELLS
    centres = (np.arange(len(explored)) + 0.5) * pixel
    offsets = centres - (lamps[:, :2] - grid.origin[:2])[..., None]
    across, up = np.exp(-0.5 * (offsets / lighting.POOL_M) ** 2).swapaxes(0, 1)
    high, low = _shrunk(walls) > 0.4, _shrunk(clutter) > 0
    floor, upper = lighting.shade((up.T @ across).astype(np.float32), high, low, pixel)
    solid = np.maximum(raster.grown(_shrunk(walls) > 0, 2.3), 0.5 * raster.grown(low, 2.3))
    planes = np.array([_cropped(plane) for plane in (floor, upper, explored, solid)])
    return np.asarray(np.rint(planes.clip(0, 1) * 255), dtype=np.uint8)


def _shrunk(mask: Mask) -> Field:
    size = (len(mask) // PIXEL_CELLS,) * 2
    shares = cv2.resize(mask.astype(np.float32), size, interpolation=cv2.INTER_AREA)
    return np.asarray(shares, dtype=np.float32)


def _cropped(plane: Field) -> Field:
    spare = MARGIN // PIXEL_CELLS - PLANE_MARGIN
    return plane[spare:-spare, spare:-spare]
