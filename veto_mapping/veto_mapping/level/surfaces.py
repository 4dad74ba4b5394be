"""The meshes of the building itself, from polygons in the map."""

from dataclasses import replace

import numpy as np
import shapely
from shapely import Polygon

from veto_common.geometry import Floats, Pose
from veto_mapping.level.mesh import Mesh, at_height, colour, edges_of, triangulate, upright
from veto_mapping.level.outlines import polygons_in
from veto_mapping.level.textures import CEILING_M, TILE_M
from veto_mapping.maps.building import Fixture

WALL_TOP = 0x4A525C
CARPETS = (0x6F8CA0, 0x8A9A80, 0xB09478, 0x7C82A0)
CLUTTER = (0xC2A57E, 0xA8B2BA, 0xB79468, 0x8FA3B0)
OBSTACLE_M = (0.4, 0.8)
"""The heights of a speck and of anything from a square metre up."""
DOOR_M = 2.1
LINTEL_OVERLAP_M = 0.03
LAMP_M = 0.56
LAMP_DROP_M = 0.03


def _tiled(triangles: Floats, direction: float) -> Floats:
    return Pose(yaw=-direction).apply(triangles) / TILE_M


def floors(outline: list[Polygon], rooms: list[Polygon], direction: float) -> tuple[Mesh, Mesh]:
    """The hard floor, and the carpets that take its place in `rooms`."""
    hard, soft = Mesh(), Mesh()
    rooms = list(shapely.make_valid(np.array(rooms, dtype=object), method="structure"))
    # Rooms overlap a little in doorways, and two carpets in one place would flicker.
    for later, earlier in shapely.STRtree(rooms).query(np.array(rooms, dtype=object)).T:
        if earlier < later:
            rooms[later] = rooms[later].difference(rooms[earlier])
    rooms = polygons_in(rooms)
    bare = shapely.difference(shapely.union_all(outline), shapely.union_all(rooms))
    triangles, _ = triangulate(polygons_in([bare]))
    hard.add(at_height(triangles, 0.0), uv=_tiled(triangles, direction))
    triangles, owners = triangulate(rooms)
    tints = np.array([colour(code) for code in CARPETS])[owners % len(CARPETS)]
    soft.add(at_height(triangles, 0.0), tints[:, None], _tiled(triangles, direction))
    return hard, soft


def ceiling(outline: list[Polygon], direction: float) -> Mesh:
    mesh = Mesh()
    triangles = triangulate(outline)[0][:, ::-1]
    mesh.add(at_height(triangles, CEILING_M), uv=_tiled(triangles, direction))
    return mesh


def walls(polygons: list[Polygon], doors: list[Fixture]) -> Mesh:
    """Walls to the ceiling, and the piece of wall above each door."""
    mesh = Mesh()
    more = LINTEL_OVERLAP_M
    lintels = [
        Polygon(replace(door, depth=door.depth + more, width=door.width + 4 * more).corners)
        for door in doors
    ]
    for shapes, bottom in ((polygons, 0.0), (lintels, DOOR_M)):
        edges, _ = edges_of(shapes)
        faces = upright(edges, bottom, CEILING_M)
        mesh.add(faces, uv=np.dstack((_along(edges) / TILE_M, faces[..., 2] / CEILING_M)))
        mesh.add(at_height(triangulate(shapes)[0], CEILING_M), colour(WALL_TOP), uv=0.6)
    return mesh


def obstacles(polygons: list[Polygon]) -> Mesh:
    mesh = Mesh()
    sizes = np.sqrt(shapely.area(np.array(polygons, dtype=object)))
    variety = np.random.default_rng(0).random(len(polygons))
    # No two are quite as high, so that tops which overlap do not flicker.
    heights = np.interp(sizes, (0.1, 1.0), OBSTACLE_M) + 0.04 * variety
    tints = np.array([colour(code) for code in CLUTTER])[(variety * len(CLUTTER)).astype(int)]
    edges, owners = edges_of(polygons)
    faces = upright(edges, 0.0, heights[owners, None])
    shade = np.array([0.5, 0.5, 0.9, 0.9])[:, None]
    mesh.add(faces, tints[owners, None] * shade, np.dstack((_along(edges), faces[..., 2])))
    tops, owners = triangulate(polygons)
    mesh.add(at_height(tops, heights[owners, None]), tints[owners, None], tops)
    return mesh


def lights(lamps: Floats, direction: float) -> Mesh:
    mesh = Mesh()
    square = np.array([(-1.0, -1.0), (1.0, -1.0), (1.0, 1.0), (-1.0, 1.0)]) * LAMP_M / 2
    rings = lamps[:, None] + Pose(yaw=direction).apply(square)
    mesh.add(at_height(rings[:, ::-1], CEILING_M - LAMP_DROP_M))
    edges = np.stack((rings, np.roll(rings, -1, axis=1)), axis=2).reshape(-1, 2, 2)
    mesh.add(upright(edges, CEILING_M - LAMP_DROP_M, CEILING_M))
    return mesh


def _along(edges: Floats) -> Floats:
    """How far along its edge each corner of an upright face is."""
    return np.outer(np.hypot(*(edges[:, 1] - edges[:, 0]).T), (0.0, 1.0, 1.0, 0.0))
