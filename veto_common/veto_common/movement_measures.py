"""Speed, reach and joint angles of a movement. A gap stays a gap."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from veto_common.geometry import Floats
from veto_common.movement import Movement

SPEED_WINDOW_S = 0.04
SIDES = ("left", "right")
PLUG_IN_GAIT = {
    "shoulder": "SHO",
    "elbow": "ELB",
    "hand": "WRA",
    "hip": "ASI",
    "knee": "KNE",
    "ankle": "ANK",
}
JOINTS = {"elbow": ("shoulder", "elbow", "hand"), "knee": ("hip", "knee", "ankle")}
SHOWN_MARKERS = 3


class Series(NamedTuple):
    kind: str
    """speed in m/s, reach in m, or angle in degrees."""
    name: str
    values: Floats


def speed(movement: Movement, point: int) -> Series:
    places, half = movement.positions[:, point], max(1, round(SPEED_WINDOW_S * movement.rate / 2))
    values = np.full(len(places), np.nan)
    steps = places[2 * half :] - places[: -2 * half]
    values[half : half + len(steps)] = np.linalg.norm(steps, axis=1) * movement.rate / (2 * half)
    values[np.isnan(places[:, 0])] = np.nan
    return Series("speed", movement.names[point], values)


def reach(movement: Movement, point: int, start: int | None) -> Series:
    """From another point, or else from where it first was."""
    places, name = movement.positions[:, point], movement.names[point]
    first = places[np.argmax(~np.isnan(places[:, 0]))]
    origin = first if start is None else movement.positions[:, start]
    whence = "its start" if start is None else movement.names[start]
    return Series("reach", f"{name} from {whence}", np.linalg.norm(places - origin, axis=1))


def angle(movement: Movement, points: Sequence[int]) -> Series:
    """At the middle of three points: 180 is straight."""
    one, corner, other = (movement.positions[:, point] for point in points)
    across = np.linalg.norm(np.cross(one - corner, other - corner), axis=1)
    along = np.einsum("ij,ij->i", one - corner, other - corner)
    return Series("angle", movement.names[points[1]], np.degrees(np.arctan2(across, along)))


def usual_measures(movement: Movement) -> list[Series]:
    """Of the limbs, where they are named as VETO's or Plug-in Gait's are; or else of the points
    that travel furthest."""

    def find(side: str, part: str) -> int | None:
        own = movement.find(f"{side}_{part}")
        return movement.find(side[0] + PLUG_IN_GAIT[part]) if own is None else own

    found = []
    for side in SIDES:
        if (hand := find(side, "hand")) is not None:
            found += [speed(movement, hand), reach(movement, hand, find(side, "shoulder"))]
        for parts in JOINTS.values():
            points = [point for part in parts if (point := find(side, part)) is not None]
            found += [angle(movement, points)] if len(points) == len(parts) else []
    if any(series.kind == "speed" for series in found):
        return found
    travel = np.nansum(np.linalg.norm(np.diff(movement.positions, axis=0), axis=2), axis=0)
    for point in np.argsort(-travel)[:SHOWN_MARKERS].tolist():
        found += [speed(movement, point), reach(movement, point, None)]
    return found
