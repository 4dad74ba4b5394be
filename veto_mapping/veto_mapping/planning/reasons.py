"""Why a robot cannot stand somewhere, in a sentence for its operator."""

import numpy as np
import shapely

from veto_common.geometry import Floats
from veto_common.places import Zone
from veto_mapping.maps.building import OCCUPIED_FROM, UNKNOWN, Grid
from veto_mapping.planning.smoothing import room_at
from veto_mapping.planning.terrain import Terrain


def misplaced(subject: str, point: Floats, whole: Grid, terrain: Terrain) -> str:
    """Why `point` has too little room. `subject` starts the sentence."""
    cell = whole.to_cells(point[None])[0] + 0.5
    if not ((cell >= 0) & (cell < whole.cells.shape[::-1])).all():
        return f"{subject} is off the map."
    value = whole.values_at(point[None])[0]
    if value >= OCCUPIED_FROM:
        return f"{subject} is in a wall."
    gaps = [_gap(zone, point) for zone in terrain.keep_outs]
    zone = _named(terrain.keep_outs[int(np.argmin(gaps))]) if gaps else ""
    if 0 in gaps:
        return f"{subject} is inside {zone}."
    if value <= UNKNOWN:
        return f"{subject} is in unexplored space."
    x, y = terrain.to_nodes(point[None])[0]
    floor = room_at(terrain.floor_room, x, y)
    if room_at(terrain.room, x, y) < floor:
        return f"{subject} is too close to {zone}."
    if room_at(terrain.wall_room, x, y) <= floor + terrain.cell:
        return f"{subject} is too close to a wall."
    return f"{subject} is too close to unexplored space."


def _gap(zone: Zone, point: Floats) -> float:
    points = zone.points
    shape = shapely.Polygon(points) if len(points) > 2 else shapely.LineString(points)
    return float(shape.distance(shapely.Point(point)))


def _named(zone: Zone) -> str:
    return f"keep-out zone '{zone.name}'" if zone.name else "a keep-out zone"
