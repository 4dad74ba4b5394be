"""Keeping narrow passages as wide as the map has them."""

import cv2
import numpy as np
import shapely
from shapely import Polygon
from shapely.geometry.base import BaseGeometry

from veto_mapping.level import outlines
from veto_mapping.level.mesh import edges_of
from veto_mapping.maps import raster
from veto_mapping.maps.building import Grid

PASSAGE_M = 0.6
AT_RISK_M = 0.13
"""The most that thickening and straightening take from each side of a passage."""
PROBE_M = 0.12
STRETCH_M = 0.4
ARC_STEPS = 4


def tight_ways(grid: Grid) -> list[BaseGeometry]:
    """In cells, short stretches of the centre line where a 60 cm disc only just fits between the
    map's obstacles."""
    cell = grid.resolution
    radius = PASSAGE_M / 2 / cell
    room = raster.distance_to(outlines.corners_of(grid.occupied))
    tight = (room >= radius - 0.75) & (room <= radius + AT_RISK_M / cell)
    probe = max(1, round(PROBE_M / cell))
    on_ridge = room - cv2.blur(room, (2 * probe + 1, 2 * probe + 1)) > 0.2 * probe
    rows, columns = raster.cells_of(tight & on_ridge & outlines.corners_of(grid.free))
    here = room[rows, columns]

    # Room falls away on both sides only between facing obstacles; in a corner it does not.
    squeezed = np.zeros(len(rows), dtype=bool)
    for angle in np.arange(8) * np.pi / 8:
        across, up = np.rint(np.array([np.cos(angle), np.sin(angle)]) * PROBE_M / cell).astype(int)
        first, second = (
            room[
                (rows + sign * up).clip(0, room.shape[0] - 1),
                (columns + sign * across).clip(0, room.shape[1] - 1),
            ]
            for sign in (1, -1)
        )
        squeezed |= 2 * here - first - second >= 1.7 * np.hypot(across, up) - 1
    rows, columns = rows[squeezed], columns[squeezed]
    if not len(rows):
        return []

    # Short stretches of the centre line are nearly straight, so their hulls follow it.
    tiles = np.column_stack((rows, columns)) // round(STRETCH_M / cell)
    stretches = np.unique(tiles[:, 0] * room.shape[1] + tiles[:, 1], return_inverse=True)[1]
    order = np.argsort(stretches, kind="stable")
    points = np.column_stack((columns, rows))[order].astype(float)
    groups = np.asarray(shapely.multipoints(points, indices=stretches[order]))
    return list(shapely.convex_hull(groups))


def narrowed_passages(
    ways: list[BaseGeometry], solids: list[Polygon], cell: float, slack: float
) -> list[Polygon]:
    """In cells, the floor that the disc sweeps on those `ways` of which `solids` take more than
    `slack`."""
    radius, hulls = PASSAGE_M / 2 / cell, np.array(ways, dtype=object)
    edges = shapely.STRtree(np.asarray(shapely.linestrings(edges_of(solids)[0])))
    hulls = hulls[np.unique(edges.query(hulls, predicate="dwithin", distance=radius - slack)[0])]
    reach = radius / np.cos(np.pi / 4 / ARC_STEPS)
    return list(shapely.buffer(hulls, reach, quad_segs=ARC_STEPS))


def keep_open(solids: list[Polygon], passages: list[Polygon], slack: float) -> list[Polygon]:
    """`solids`, cut back out of `passages` to within `slack`."""
    if not solids or not passages:
        return solids
    cutters = np.array(passages)
    solid_of, cutter_of = shapely.STRtree(cutters).query(solids, predicate="intersects")
    result = np.array(solids)
    for index in np.unique(solid_of):
        cut = result[index].difference(shapely.union_all(cutters[cutter_of[solid_of == index]]))
        result[index] = cut.simplify(slack)
    return outlines.polygons_in(result.tolist())
