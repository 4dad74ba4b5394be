"""What a level gets from its rooms: floors, lamps, door frames, names and baked light."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import cv2
import numpy as np
from shapely import Polygon

from veto_common.geometry import Floats
from veto_common.places import ROOM, Place
from veto_mapping.level import outlines
from veto_mapping.level.gltf import LightMap, Texture
from veto_mapping.level.plan import Plan
from veto_mapping.level.surfaces import CARPETS, STONE, WOOD
from veto_mapping.maps.building import Fixture, Grid, Mask
from veto_mapping.maps.raster import Field
from veto_mapping.rooms.layout import Layout, Room

# What a level gets from its rooms: floors, lamps, door frames and names.

CARPET_M2 = (4.0, 45.0)
"""A smaller room keeps the stone floor, and a larger one gets wood."""


@dataclass(frozen=True, eq=False)
class Decor:
    """All in the map."""

    direction: float = 0.0
    """That of the building, which tiles, boards and lamps follow."""
    floors: list[tuple[int, Polygon]] = field(default_factory=list)
    """Finishes other than stone, and where they lie."""
    lamps: Floats = field(default_factory=lambda: np.empty((0, 4)))
    """Rows of x, y, and the size along and across `direction`."""
    doors: list[Fixture] = field(default_factory=list)
    rooms: list[Place] = field(default_factory=list)


def finish_of(room: Room, number: int) -> int:
    if room.kind == "corridor" or room.area < CARPET_M2[0]:
        return STONE
    if room.kind == "hall" or room.area > CARPET_M2[1]:
        return WOOD
    return CARPETS[number % len(CARPETS)]


def goal_names(layout: Layout, grid: Grid, places: Sequence[Place]) -> dict[int, str]:
    """For each room, the name that an operator gave it, or else that of the goal which is nearest
    to its centre."""
    return _names(layout, grid, places, "goal") | _names(layout, grid, places, ROOM)


def _names(layout: Layout, grid: Grid, places: Sequence[Place], kind: str) -> dict[int, str]:
    goals = [place for place in places if place.kind == kind and place.name]
    spots = np.array([(goal.x, goal.y) for goal in goals]).reshape(-1, 2)
    height, width = layout.labels.shape
    found: dict[int, tuple[float, str]] = {}
    for goal, (column, row) in zip(goals, np.rint(grid.to_cells(spots)).tolist(), strict=True):
        inside = 0 <= row < height and 0 <= column < width
        if number := inside and int(layout.labels[int(row), int(column)]):
            x, y = layout.rooms[number - 1].centre
            rival = (float(np.hypot(goal.x - x, goal.y - y)), goal.name)
            found[number] = min(found.get(number, rival), rival)
    return {number: name for number, (_, name) in found.items()}


def label_of(room: Room, number: int, goal_name: str | None) -> Place:
    return Place(room.kind, goal_name or f"{room.kind.title()} {number}", *room.centre)


# Baked light: pools under the lamps and shade in the corners, as images of the plan.

MAX_PIXELS = 1_200_000
MAX_SIDE = 4096
POOL_M = 0.72
UNLIT = 0.52
WALL_PROBE_M = 0.3
"""A wall takes the light of the floor plan this far in front of it."""


def bake(plan: Plan, furniture: list[Polygon], lamps: Floats) -> tuple[LightMap, LightMap]:
    """The light on the floor, and that on the walls and ceiling. Arguments are in the map."""
    grid = plan.grid
    height, width = grid.cells.shape
    scale = min(1.0, math.sqrt(MAX_PIXELS / grid.cells.size), MAX_SIDE / max(height, width))
    shape = (math.ceil(height * scale), math.ceil(width * scale))
    pixel = grid.resolution / scale
    standing = [Polygon(grid.to_cells(np.array(item.exterior.coords)) + 0.5) for item in furniture]
    walls = outlines.paint(shape, plan.walls, scale)
    low = outlines.paint(shape, plan.obstacles + standing, scale)

    sources = np.zeros(shape, dtype=bool)
    columns, rows = ((grid.to_cells(lamps) + 0.5) * scale).astype(int).T
    sources[rows.clip(0, shape[0] - 1), columns.clip(0, shape[1] - 1)] = True
    pools = blur(sources, POOL_M / pixel) * (math.tau * (POOL_M / pixel) ** 2)
    floor, upper = shade(pools, walls, low, pixel)

    def project(positions: Floats, normals: Floats) -> Floats:
        probes = positions[:, :2] + WALL_PROBE_M * normals[:, :2]
        return np.asarray((grid.to_cells(probes) + 0.5) * scale / shape[::-1])

    def light_map(image: Field) -> LightMap:
        # The edge pixels also light whatever floor lies beyond the plan.
        image[[0, -1]] = image[:, [0, -1]] = UNLIT
        return LightMap(Texture((image.clip(0, 1) * 255).astype(np.uint8), (False, False)), project)

    return light_map(floor), light_map(upper)


def shade(pools: Field, walls: Mask, low: Mask, pixel: float) -> tuple[Field, Field]:
    """The light on the floor, and that higher up. `pools` is 1 under a lamp."""
    light = UNLIT + (1 - UNLIT) * np.minimum(pools, 1)
    corners = 1 - 0.6 * blur(walls, 0.3 / pixel)
    contact = (1 - 0.55 * blur(walls | low, 0.07 / pixel)) * (1 - 0.5 * blur(low, 0.25 / pixel))
    upper = (0.3 + 0.7 * light) * corners * 1.12
    return np.asarray(light * corners * contact, np.float32), np.asarray(upper, np.float32)


def blur(mask: Mask, sigma: float) -> Field:
    """Three box blurs come close to a Gaussian, at a cost that does not grow with its width."""
    image = mask.astype(np.float32)
    side = 2 * max(1, round(sigma - 0.5)) + 1
    for _ in range(3 if sigma > 1 else 1):
        cv2.blur(image, (side, side), dst=image)
    return image
