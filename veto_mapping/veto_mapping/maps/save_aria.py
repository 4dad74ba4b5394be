"""A grid as an ARIA .map file: its obstacles as points, and its straight walls as lines too."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from veto_common.geometry import Floats, Pose
from veto_common.places import KEEP_OUT, Place, Zone
from veto_mapping.maps import raster
from veto_mapping.maps.aria_file import MM
from veto_mapping.maps.building import Grid
from veto_mapping.maps.save_lines import wall_lines

CAIRN_TYPES = {"home": "RobotHome", "dock": "Dock"}
SQUARE_TOLERANCE_M = 0.005


def aria_text(grid: Grid, places: Sequence[Place] = (), zones: Sequence[Zone] = ()) -> str:
    rows, columns = raster.cells_of(grid.occupied)
    points = _sorted_millimetres(grid.to_world(np.column_stack((columns, rows))))
    lines = _sorted_millimetres(wall_lines(grid))
    text = [
        "2D-Map",
        *_bounds("", points),
        f"NumPoints: {len(points)}",
        "PointsAreSorted: true",
        f"Resolution: {max(1, round(grid.resolution / MM))}",
        *_bounds("Line", lines.reshape(-1, 2)),
        f"NumLines: {len(lines)}",
        "LinesAreSorted: true",
        *map(_place, places),
        *(cairn for zone in zones if zone.kind == KEEP_OUT for cairn in _keep_out(zone)),
        "LINES",
        *(" ".join(map(str, line)) for line in lines.tolist()),
        "DATA",
        *(f"{x} {y}" for x, y in points.tolist()),
    ]
    return "\n".join(text) + "\n"


def _sorted_millimetres(rows: Floats) -> NDArray[np.int64]:
    whole = np.rint(rows / MM).astype(np.int64)
    return whole[np.lexsort(whole.T[::-1])]


def _bounds(prefix: str, points: NDArray[np.int64]) -> list[str]:
    if not len(points):
        return []
    (xmin, ymin), (xmax, ymax) = points.min(axis=0), points.max(axis=0)
    return [f"{prefix}MinPos: {xmin} {ymin}", f"{prefix}MaxPos: {xmax} {ymax}"]


def _place(place: Place) -> str:
    goal = "Goal" if place.yaw is None else "GoalWithHeading"
    pose = Pose(place.x, place.y, place.yaw or 0.0)
    return _cairn(CAIRN_TYPES.get(place.kind, goal), pose, place.name)


def _keep_out(zone: Zone) -> list[str]:
    """ARIA has only lines and rectangles, so any other shape is fenced in by lines."""
    points = np.array(zone.points)
    if len(points) == 2:
        return [_cairn("ForbiddenLine", Pose(), zone.name, points)]
    if len(points) == 4:
        dx, dy = points[1] - points[0]
        turn = Pose(yaw=math.atan2(dy, dx))
        upright = turn.inverse().apply(points)
        (x1, y1), (x2, y2) = upright[0], upright[2]
        if np.abs(upright[[1, 3]] - ((x2, y1), (x1, y2))).max() < SQUARE_TOLERANCE_M:
            return [_cairn("ForbiddenArea", turn, zone.name, upright[[0, 2]])]
    sides = np.stack((points, np.roll(points, -1, axis=0)), axis=1)
    return [_cairn("ForbiddenLine", Pose(), zone.name, side) for side in sides]


def _cairn(kind: str, pose: Pose, name: str, ends: Floats | None = None) -> str:
    label = " ".join(name.replace('"', "'").split())
    place = f"{round(pose.x / MM)} {round(pose.y / MM)} {math.degrees(pose.yaw):.6f}"
    shape = "" if ends is None else "".join(f" {round(v / MM)}" for v in ends.ravel().tolist())
    return f'Cairn: {kind} {place} "" ICON "{label}"{shape}'
