"""The shortest way across a rectangular room, round the things that lie in it."""

import heapq
import math
from collections.abc import Sequence

from veto_mapping.maps.roomsworld.plan import Box

Spot = tuple[float, float]
RING_POINTS = 8
RING_SHARE = 1.15
"""Of the clearance: the sides of the ring, too, then stay clear of its middle."""
NEAREST_OBSTACLES = 24


def find_way(
    start: Spot, goal: Spot, obstacles: Sequence[Spot], clearance: float, room: Box
) -> list[Spot]:
    """The corners after `start`. It is straight where there is no better way."""
    near = sorted(obstacles, key=lambda spot: _distance_to_leg(spot, start, goal))
    # An obstacle beside either end must not bar the way out of it.
    discs = [
        (spot, min(clearance, 0.95 * math.dist(spot, start), 0.95 * math.dist(spot, goal)))
        for spot in near[:NEAREST_OBSTACLES]
    ]
    turns = [math.tau * step / RING_POINTS for step in range(RING_POINTS)]
    reach = clearance * RING_SHARE
    ring = (
        (x + reach * math.cos(t), y + reach * math.sin(t)) for (x, y), _ in discs for t in turns
    )
    unreached = {goal, *(spot for spot in ring if not room.distance_to(*spot))}
    frontier: list[tuple[float, float, list[Spot]]] = [(0.0, 0.0, [start])]
    while frontier:
        _, length, way = heapq.heappop(frontier)
        here = way[-1]
        if len(way) > 1:
            is_clear = all(_distance_to_leg(spot, way[-2], here) >= gap for spot, gap in discs)
            if here not in unreached or not is_clear:
                continue
            if here == goal:
                return way[1:]
            unreached.remove(here)
        for spot in unreached:
            further = length + math.dist(here, spot)
            heapq.heappush(frontier, (further + math.dist(spot, goal), further, [*way, spot]))
    return [goal]


def _distance_to_leg(spot: Spot, start: Spot, end: Spot) -> float:
    dx, dy = end[0] - start[0], end[1] - start[1]
    along = ((spot[0] - start[0]) * dx + (spot[1] - start[1]) * dy) / (dx * dx + dy * dy or 1.0)
    along = max(0.0, min(1.0, along))
    return math.dist(spot, (start[0] + along * dx, start[1] + along * dy))
