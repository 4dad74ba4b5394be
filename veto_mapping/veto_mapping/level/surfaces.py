"""The meshes of the building itself, from polygons in the map."""

from dataclasses import replace

import numpy as np
import shapely
from shapely import Polygon

from veto_common.geometry import Floats, Pose
from veto_mapping.level.mesh import Mesh, at_height, colour, edges_of, triangulate, upright
from veto_mapping.level.outlines import polygons_in, polygons_of
from veto_mapping.level.textures import CEILING_M, TILE_M
from veto_mapping.maps.building import Fixture

WALL_TOP = 0x4A525C
OAK = 0xC9A070
STONE, WOOD = 0, 1
"""Floor finishes. Any other is the colour of a carpet."""
CARPETS = (0x6F8CA0, 0x8A9A80, 0xB09478, 0x7C82A0)
CLUTTER = (0xC2A57E, 0xA8B2BA, 0xB79468, 0x8FA3B0)
OBSTACLE_M = (0.4, 0.8)
"""The heights of a speck and of anything from a square metre up."""
DOOR_M = 2.1
LINTEL_OVERLAP_M = 0.03
LAMP_DROP_M = 0.03


def _tiled(triangles: Floats, direction: float) -> Floats:
    return Pose(yaw=-direction).apply(triangles) / TILE_M


def floors(
    outline: list[Polygon], finishes: list[tuple[int, Polygon]], direction: float
) -> tuple[Mesh, Mesh, Mesh]:
    """The stone floor, and the wood and the carpets that take its place in rooms."""
    stone, wood, carpet = Mesh(), Mesh(), Mesh()
    rooms = np.array([room for _, room in finishes], dtype=object)
    rooms = np.asarray(shapely.make_valid(rooms, method="structure", keep_collapsed=False))
    # Rooms overlap a little in doorways, and two floors in one place would flicker.
    for later, earlier in shapely.STRtree(rooms).query(rooms).T:
        if earlier < later:
            rooms[later] = rooms[later].difference(rooms[earlier])
    bare = shapely.difference(shapely.union_all(outline), shapely.union_all(rooms))
    triangles, _ = triangulate(polygons_in([bare]))
    stone.add(at_height(triangles, 0.0), uv=_tiled(triangles, direction))
    codes = np.array([finish for finish, _ in finishes], dtype=int)
    for finish in np.unique(codes).tolist():
        triangles, _ = triangulate(polygons_in(rooms[codes == finish].tolist()))
        mesh, tint = (wood, 0xFFFFFF) if finish == WOOD else (carpet, finish)
        mesh.add(at_height(triangles, 0.0), colour(tint), _tiled(triangles, direction))
    return stone, wood, carpet


def ceiling(outline: list[Polygon], direction: float) -> Mesh:
    mesh = Mesh()
    triangles = triangulate(outline)[0][:, ::-1]
    mesh.add(at_height(triangles, CEILING_M), uv=_tiled(triangles, direction))
    return mesh


def walls(polygons: list[Polygon], doors: list[Fixture]) -> Mesh:
    """Walls to the ceiling, and the piece of wall above each door."""
    mesh = Mesh()
    more = LINTEL_OVERLAP_M
    rings = [[replace(d, depth=d.depth + more, width=d.width + 4 * more).corners] for d in doors]
    lintels = list(polygons_of(rings)) if rings else []
    # Seen from above, a lintel as dark as a wall would hide that there is a way through.
    for shapes, bottom, top in ((polygons, 0.0, WALL_TOP), (lintels, DOOR_M, OAK)):
        if not shapes:
            continue
        edges, _ = edges_of(shapes)
        faces = upright(edges, bottom, CEILING_M)
        mesh.add(faces, uv=np.dstack((_along(edges) / TILE_M, faces[..., 2] / CEILING_M)))
        mesh.add(at_height(triangulate(shapes)[0], CEILING_M), colour(top), uv=0.6)
    return mesh


def obstacles(polygons: list[Polygon]) -> Mesh:
    sizes = np.sqrt(shapely.area(np.array(polygons, dtype=object)))
    variety = np.random.default_rng(0).random(len(polygons))
    # No two are quite as high, so that tops which overlap do not flicker.
    heights = np.interp(sizes, (0.1, 1.0), OBSTACLE_M) + 0.04 * variety
    tints = np.array([colour(code) for code in CLUTTER])[(variety * len(CLUTTER)).astype(int)]
    return blocks(polygons, heights, tints)


def blocks(polygons: list[Polygon], heights: Floats, tints: Floats) -> Mesh:
    mesh = Mesh()
    edges, owners = edges_of(polygons)
    faces = upright(edges, 0.0, heights[owners, None])
    shade = np.array([0.5, 0.5, 0.9, 0.9])[:, None]
    mesh.add(faces, tints[owners, None] * shade, np.dstack((_along(edges), faces[..., 2])))
    tops, owners = triangulate(polygons)
    mesh.add(at_height(tops, heights[owners, None]), tints[owners, None], tops)
    return mesh


def lights(lamps: Floats, direction: float) -> Mesh:
    """`lamps` are rows of x, y, and the size along and across `direction`."""
    mesh = Mesh()
    square = np.array([(-0.5, -0.5), (0.5, -0.5), (0.5, 0.5), (-0.5, 0.5)])
    rings = lamps[:, None, :2] + Pose(yaw=direction).apply(square * lamps[:, None, 2:])
    mesh.add(at_height(rings[:, ::-1], CEILING_M - LAMP_DROP_M))
    edges = np.stack((rings, np.roll(rings, -1, axis=1)), axis=2).reshape(-1, 2, 2)
    mesh.add(upright(edges, CEILING_M - LAMP_DROP_M, CEILING_M))
    return mesh


def _along(edges: Floats) -> Floats:
    """How far along its edge each corner of an upright face is."""
    return np.outer(np.hypot(*(edges[:, 1] - edges[:, 0]).T), (0.0, 1.0, 1.0, 0.0))
