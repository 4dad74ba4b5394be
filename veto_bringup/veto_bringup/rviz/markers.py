"""Walls, zones, places, operators and tracks as rviz markers."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from builtin_interfaces.msg import Duration
from geometry_msgs.msg import Point
from std_msgs.msg import ColorRGBA
from visualization_msgs.msg import Marker, MarkerArray

from veto_common.merged_tracks import Movers
from veto_common.places import BARRIERS, SLOW
from veto_mapping.maps.building import Grid
from veto_mapping.maps.outlines import outlines

WALL_HEIGHT_M = 1.0
"""Low enough to see robots over."""
MAX_WALL_FACES = 20_000
WALL, KEPT_OUT, HAZARDOUS = (0.8, 0.84, 0.9), (1.0, 0.35, 0.37), (1.0, 0.71, 0.28)
SLOWED = (0.32, 0.78, 1.0)
WORDS, PERSON = (0.95, 0.96, 0.98), (0.62, 0.55, 1.0)
PERSON_LIFE_S = 2
TRACK, TRACK_HEIGHT_M, TRACK_LIFE_S = (0.96, 0.35, 0.78), 1.2, 1
PERSON_HEIGHT_M, PERSON_RADIUS_M = 1.75, 0.2
MIN_RADIUS_M, MIN_ARROW_M = 0.1, 0.1


def wall_markers(grid: Grid) -> Any:
    rings = outlines(grid, MAX_WALL_FACES)
    corners = [
        (*ends[end], WALL_HEIGHT_M * is_top)
        for ring in rings
        for ends in zip(ring.tolist(), np.roll(ring, -1, axis=0).tolist(), strict=True)
        for end, is_top in ((0, 0), (1, 0), (1, 1), (0, 0), (1, 1), (0, 1))
    ]
    return _afresh([_marker("walls", Marker.TRIANGLE_LIST, WALL, 1.0, corners)] if rings else [])


def zone_markers(world: Any) -> Any:
    markers = []
    for zone in world.zones:
        corners = [(x, y, 0.03) for x, y in zip(zone.points[::2], zone.points[1::2], strict=False)]
        colour = KEPT_OUT if zone.kind in BARRIERS else SLOWED if zone.kind == SLOW else HAZARDOUS
        if len(corners) >= 2:
            markers.append(
                _marker(zone.kind, Marker.LINE_STRIP, colour, 0.07, corners + corners[:1])
            )
            markers += _label(zone.name, np.mean(corners, axis=0), colour)
    for place in world.places:
        markers += _label(place.name, (place.x, place.y, 0.0), WORDS)
    return _afresh(markers)


def people_markers(people: Iterable[Any]) -> Any:
    markers = []
    for person in (person for person in people if len(person.head) >= 3):
        hands = [hand[:3] for hand in (person.left_hand, person.right_hand) if len(hand) >= 3]
        markers.append(_marker("heads", Marker.SPHERE_LIST, PERSON, 0.24, [person.head[:3]]))
        markers += _label(person.name, person.head[:3], PERSON)
        if hands:
            markers.append(_marker("hands", Marker.SPHERE_LIST, PERSON, 0.09, hands))
        if len(person.pointer) == 6:
            ends = person.pointer[:3], person.pointer[3:]
            markers.append(_marker("pointers", Marker.LINE_STRIP, PERSON, 0.015, ends))
    for marker in markers:
        marker.lifetime = Duration(sec=PERSON_LIFE_S)
    return _afresh(markers)


def track_markers(movers: Movers) -> Any:
    """A post for each, and an arrow to where it will be in a second."""
    markers = []
    people = [[*each[1:5], PERSON_RADIUS_M] for each in movers.people]
    for number, (x, y, vx, vy, radius) in enumerate(people + movers.things.tolist()):
        is_person = number < len(people)
        group, height = ("people", PERSON_HEIGHT_M) if is_person else ("tracks", TRACK_HEIGHT_M)
        post = _marker(group, Marker.CYLINDER, TRACK, 2 * max(radius, MIN_RADIUS_M), ())
        post.pose.position = Point(x=x, y=y, z=height / 2)
        post.scale.z = height
        post.color.a = 0.6
        markers.append(post)
        if np.hypot(vx, vy) >= MIN_ARROW_M:
            ends = (x, y, 0.05), (x + vx, y + vy, 0.05)
            arrow = _marker("headings", Marker.ARROW, TRACK, 0.15, ends)
            arrow.scale.x = 0.05
            markers.append(arrow)
    for marker in markers:
        marker.lifetime = Duration(sec=TRACK_LIFE_S)
    return _afresh(markers)


def _afresh(markers: list[Any]) -> Any:
    clear = Marker(action=Marker.DELETEALL)
    for number, marker in enumerate((clear, *markers)):
        # With no stamp, rviz needs no transform for any time.
        marker.id, marker.header.frame_id = number, "map"
    return MarkerArray(markers=[clear, *markers])


def _marker(
    group: str, kind: int, colour: Sequence[float], size: float, points: Iterable[Sequence[float]]
) -> Any:
    marker = Marker(ns=group, type=kind, color=ColorRGBA(**dict(zip("rgb", colour, strict=True))))
    marker.color.a = 1.0
    marker.scale.x = marker.scale.y = marker.scale.z = size
    marker.points = [Point(x=float(x), y=float(y), z=float(z)) for x, y, z in points]
    return marker


def _label(text: str, at: Iterable[float], colour: Sequence[float]) -> list[Any]:
    marker = _marker("names", Marker.TEXT_VIEW_FACING, colour, 0.25, ())
    (x, y, z) = map(float, at)
    marker.text, marker.pose.position = text, Point(x=x, y=y, z=z + 0.35)
    return [marker] if text else []
