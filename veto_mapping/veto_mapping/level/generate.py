"""From a building to its level."""

from dataclasses import dataclass

import numpy as np
import shapely
from shapely import Polygon

from veto_common.errors import VetoError
from veto_common.places import WALL, Place
from veto_mapping.level import decor, doors, interior, surfaces, textures
from veto_mapping.level.furniture import furnish
from veto_mapping.level.gltf import Material, Part, Scan, write_glb
from veto_mapping.level.mesh import edges_of
from veto_mapping.level.outlines import polygons_in
from veto_mapping.level.plan import draw_plan
from veto_mapping.maps.building import SOLID_FIXTURES, UNKNOWN, BuildingMap
from veto_mapping.maps.corrections import (
    NO_CORRECTIONS,
    Corrections,
    corrected_building,
    wall_shape,
)
from veto_mapping.rooms.layout import Layout, find_layout
from veto_mapping.rooms.redrawn import redrawn

COUNTED_WALL_M = 0.3
LONE_WALL_M = 0.22


@dataclass(frozen=True, eq=False)
class Level:
    glb: bytes
    parts: list[Part]
    wall_shapes: list[Polygon]
    """In the map."""
    walls: int
    """Straight wall faces at least COUNTED_WALL_M long."""
    rooms: int
    triangles: int
    bounds: tuple[float, float, float, float]
    """xmin, ymin, xmax, ymax of the walls; of the known map where it has none."""
    interior: interior.Interior
    layout: Layout
    """Of the map's grid, without the furniture that the map names."""
    labels: list[Place]
    """Each room's name, and where to show it."""


def generate_level(
    building: BuildingMap, corrections: Corrections = NO_CORRECTIONS, scan: Scan | None = None
) -> Level:
    building = corrected_building(building, corrections.zones)
    source = building.unfurnished or building.grid
    if (source.cells == UNKNOWN).all():
        raise VetoError(f"every cell of the map '{building.name}' is unknown.")
    plan = draw_plan(source)
    layout = redrawn(find_layout(source), source, corrections.zones)
    inside = interior.survey(plan, layout, source)
    direction = plan.direction + plan.grid.origin.yaw
    walls = plan.in_map(plan.walls)
    # A drawn wall that is short and stands alone would be taken for clutter.
    drawn = [wall_shape(zone, LONE_WALL_M) for zone in corrections.of_kind(WALL)]
    walls += [shape for shape in drawn if not shapely.contains(walls, shape.centroid).any()]
    cover = scan.cover if scan else Polygon()

    def is_shown(guess: Polygon) -> bool:
        return not (cover.contains(guess.centroid) or corrections.is_replaced(guess))

    outline = interior.floor_outline(source)
    lamps = interior.lamps(inside, layout, plan.direction)
    standing = [Polygon(item.corners) for item in building.fixtures if item.kind in SOLID_FIXTURES]
    low_light, high_light = decor.bake(plan, standing, lamps[:, :2])
    finishes = [
        (finish, floor)
        for number, floor in interior.room_floors(inside).items()
        if (finish := decor.finish_of(layout.rooms[number - 1], number)) != surfaces.STONE
    ]
    hard, wood, soft = surfaces.floors(outline, finishes, direction)
    named_doors = [item for item in building.fixtures if item.kind == "door"]
    found_doors = doors.fit_doors(plan, layout, named_doors)
    furniture = furnish(building.fixtures, lambda item: is_shown(Polygon(item.corners)))
    found_doors = [door for door in found_doors if is_shown(Polygon(door.corners))]
    named_doors = [door for door in named_doors if is_shown(Polygon(door.corners))]
    doors.add_frames(furniture.trim, found_doors)
    indoors = (np.flatnonzero(np.bincount(inside.rooms.ravel())[1:]) + 1).tolist()
    names = decor.goal_names(layout, source, (*building.places, *corrections.names))
    clutter = surfaces.obstacles(list(filter(is_shown, plan.in_map(plan.obstacles))))
    shown_walls, roof = walls, outline
    if scan:
        shown_walls, roof = (
            polygons_in([shape.difference(cover) for shape in each]) for each in (walls, outline)
        )
        lamps = lamps[~shapely.contains_xy(cover, *lamps[:, :2].T)]

    grain = textures.grain()
    stone = Material("stone", textures.stone_tiles(), low_light)
    plaster = Material("plaster", textures.painted_wall(), high_light)
    # Light from above never reaches a ceiling, so it glows with what the floor throws back.
    tiles = Material("ceiling", textures.ceiling_tiles(), high_light, glow=(0.1, 0.1, 0.1))
    panels = Material("panels", textures.panels(), brightness=0.1, glow=(0.9, 0.9, 0.9))
    meshes = (
        ("floor", stone, hard),
        ("floor", Material("boards", textures.boards(), low_light), wood),
        ("floor", Material("carpet", textures.carpet(), low_light), soft),
        ("walls", plaster, surfaces.walls(shown_walls, named_doors + found_doors)),
        # Pages do not draw these, but pointing and walking stop at them.
        ("barriers", Material("barriers", opacity=0.0), surfaces.walls(walls if scan else [], [])),
        ("trim", Material("trim", grain, high_light), furniture.trim),
        ("obstacles", Material("clutter", grain, high_light), clutter),
        ("furniture", Material("furniture", grain, high_light), furniture.solids),
        ("furniture", panels, furniture.panels),
        ("ceiling", tiles, surfaces.ceiling(roof, direction)),
        ("lights", Material("lamp", glow=(1.0, 0.97, 0.9)), surfaces.lights(lamps, direction)),
    )
    parts = [Part(node, material, mesh.vertices()) for node, material, mesh in meshes if mesh]
    parts += scan.parts if scan else []
    edges, _ = edges_of(walls)
    xmin, ymin, xmax, ymax = shapely.total_bounds(walls).tolist() if walls else source.bounds
    return Level(
        glb=write_glb(parts),
        parts=parts,
        wall_shapes=walls,
        walls=int((np.hypot(*(edges[:, 1] - edges[:, 0]).T) >= COUNTED_WALL_M).sum()),
        rooms=sum(room.area > 0 for room in layout.rooms),
        triangles=sum(len(part.vertices.triangles) for part in parts),
        bounds=(xmin, ymin, xmax, ymax),
        interior=inside,
        layout=layout,
        labels=[decor.label_of(layout.rooms[n - 1], n, names.get(n)) for n in indoors],
    )
