"""Whether two nodes touch: upright boxes, and zones that reach from the floor to any height."""

import math

import shapely
from shapely import affinity

from veto_server.rules.cycle import HAND, HEAD, Entity


def collide(one: Entity, other: Entity) -> bool:
    (low, high), (other_low, other_high) = _heights(one), _heights(other)
    apart = math.dist(one.placement[:2], other.placement[:2])
    if low > other_high or other_low > high or apart > _reach(one) + _reach(other):
        return False
    return bool(shapely.intersects(_footprint(one), _footprint(other)))


def _heights(entity: Entity) -> tuple[float, float]:
    if entity.outline:
        return -math.inf, math.inf
    height = entity.size[2]
    low = entity.placement.z - height / 2 * (entity.kind in (HEAD, HAND))
    return low, low + height


def _corners(entity: Entity) -> tuple[tuple[float, float], ...]:
    x, y = entity.size[0] / 2, entity.size[1] / 2
    return entity.outline or (((x, y), (-x, y), (-x, -y), (x, -y)) if x and y else ((0.0, 0.0),))


def _reach(entity: Entity) -> float:
    return max(math.hypot(*corner) for corner in _corners(entity))


def _footprint(entity: Entity) -> shapely.Geometry:
    corners, (x, y, *_, zrot) = _corners(entity), entity.placement
    kind = {1: shapely.MultiPoint, 2: shapely.LineString}.get(len(corners), shapely.Polygon)
    cos, sin = math.cos(math.radians(zrot)), math.sin(math.radians(zrot))
    return affinity.affine_transform(kind(corners), (cos, -sin, sin, cos, x, y))
