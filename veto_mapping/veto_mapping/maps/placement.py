"""Where robots can stand."""

import math
from collections.abc import Sequence

import numpy as np

from veto_common.errors import VetoError
from veto_common.geometry import Floats, Pose, wrap_angle
from veto_common.places import BARRIERS
from veto_mapping.maps import raster
from veto_mapping.maps.building import BuildingMap, Grid, Mask
from veto_mapping.maps.indoors import enclosed

SEARCH_CELL_M = 0.1
SPACINGS_M = ((0.6, 1.2), (0.3, 0.6), (0.1, 0.2), (0.0, 0.05))
"""Room to leave to obstacles and between robots, from the most comfortable to the least."""
LANE_SPACINGS = 3
"""Where there is room to spare, the way ahead of a robot at its home stays open this far."""
ROOMY_M = 1.5
RIVALS = 3
HEADINGS = 24
LOOK_AHEAD_M = 8.0


def is_clear(building: BuildingMap, pose: Pose, radius: float) -> bool:
    """Whether a round robot stands on free floor, clear of keep-out zones and unmapped boxes."""
    grid = building.grid
    column, row = grid.to_cells(np.array([pose[:2]]))[0]
    if not (-1 < row < grid.cells.shape[0] and -1 < column < grid.cells.shape[1]):
        return False
    reach = math.ceil(radius / grid.resolution) + 2
    near = grid.window(round(row) - reach, round(column) - reach, 2 * reach + 1, 2 * reach + 1)
    blocked = np.argwhere(~_open_floor(building, near))[:, ::-1]
    gaps = np.maximum(np.abs(blocked - near.to_cells(np.array([pose[:2]]))) - 0.5, 0)
    return bool((np.hypot(*gaps.T) * grid.resolution > radius).all())


def start_poses(
    building: BuildingMap, count: int, radius: float, taken: Sequence[Pose] = ()
) -> list[Pose]:
    """Poses for `count` more robots: the map's homes, then open floor near the first robot."""
    poses = list(taken)
    wanted = len(taken) + count
    for place in building.places:
        home = Pose(place.x, place.y, place.yaw or 0.0)
        if (
            place.kind == "home"
            and len(poses) < wanted
            and is_clear(building, home, radius)
            and all(home.distance_to(other) > 2 * radius for other in poses)
        ):
            poses.append(home)
    if len(poses) < wanted and building.grid.free.any():
        poses = _Floor(building, radius).fill(poses, wanted)
    if len(poses) < wanted:
        raise VetoError(
            f"the map '{building.name}' has free floor for {len(poses) - len(taken)} of {count} "
            f"robots {2 * radius:.2f} m wide."
        )
    return poses[len(taken) :]


def _open_floor(building: BuildingMap, grid: Grid) -> Mask:
    barred = np.zeros(grid.cells.shape, dtype=bool)
    zones = [np.array(zone.points) for zone in building.zones if zone.kind in BARRIERS]
    for points in (*zones, *building.unmapped):
        raster.draw(barred, grid.to_cells(points))
    return grid.free & ~barred


def _span(region: Mask) -> int:
    return int(region.any(axis=0).sum() * region.any(axis=1).sum())


class _Floor:
    """The cells where a robot fits, with the room around each."""

    def __init__(self, building: BuildingMap, radius: float) -> None:
        self._building, self._radius = building, radius
        grid = building.grid.coarsened(SEARCH_CELL_M)
        self._grid = grid = grid.around(grid.free, grid.resolution)
        self._room = (raster.distance_to(~_open_floor(building, grid)) - 0.75) * grid.resolution
        self._labels, self._areas = raster.regions(self._room > radius, diagonal=True)
        self._indoors = enclosed(grid)

    def fill(self, poses: list[Pose], wanted: int) -> list[Pose]:
        """`poses` and as many more as fit, up to `wanted`."""
        if not self._areas.any():
            return poses
        first = np.array(poses[0][:2]) if poses else self._best_spot()
        cells = np.argwhere(self._labels > 0)
        nearest = cells[np.hypot(*(self._grid.to_world(cells[:, ::-1]) - first).T).argmin()]
        region = self._labels == self._labels[tuple(nearest)]
        best = poses
        for floor in (region & self._indoors, region, self._labels > 0):
            for margin, gap in SPACINGS_M:
                roomy = floor & (self._room > self._radius + margin)
                filled = self._spread(roomy, first, poses, wanted, 2 * self._radius + gap)
                best = max(best, filled, key=len)
                if len(best) == wanted:
                    spots = best[len(poses) :]
                    return poses + [spot._replace(yaw=self._heading(spot, best)) for spot in spots]
        return best

    def _best_spot(self) -> Floats:
        """A roomy point near the middle of the largest indoor region."""
        indoors = (self._labels > 0) & self._indoors
        if not indoors.any():
            indoors = self._labels > 0
        sizes = np.bincount(self._labels[indoors], minlength=len(self._areas))
        # On a map drawn on white, a region that is mostly in the open is the outside, and one
        # that another surrounds is a courtyard.
        scores = sizes * (sizes / (self._areas + 1))
        largest = np.argsort(-scores)[:RIVALS]
        rivals = [label for label in largest if scores[label] >= scores.max() / RIVALS]
        region = max((indoors & (self._labels == label) for label in rivals), key=_span)
        roomy = region & (self._room >= min(ROOMY_M, 0.9 * self._room[region].max()))
        cells = np.argwhere(roomy)
        middle = cells[np.hypot(*(cells - np.argwhere(region).mean(axis=0)).T).argmin()]
        spot: Floats = self._grid.to_world(middle[None, ::-1])[0]
        return spot

    def _spread(
        self, floor: Mask, first: Floats, poses: list[Pose], wanted: int, spacing: float
    ) -> list[Pose]:
        points = self._grid.to_world(np.argwhere(floor)[:, ::-1])
        points = points[np.argsort(np.hypot(*(points - first).T), kind="stable")]
        for pose in poses:
            ahead, aside = pose.inverse().apply(points).T
            lane = LANE_SPACINGS * spacing if spacing > 3 * self._radius else 0.0
            points = points[np.hypot(ahead - ahead.clip(0, lane), aside) >= spacing]
        poses = list(poses)
        while len(poses) < wanted and len(points):
            pose = Pose(*points[0].tolist())
            if is_clear(self._building, pose, self._radius):
                poses.append(pose)
                points = points[((points - pose[:2]) ** 2).sum(axis=1) >= spacing**2]
            else:
                points = points[1:]
        return poses

    def _heading(self, pose: Pose, everyone: list[Pose]) -> float:
        """The direction with the longest run of open floor."""
        angles = self._grid.origin.yaw + np.arange(HEADINGS) * math.tau / HEADINGS
        steps = np.arange(0.1, LOOK_AHEAD_M, 0.1)[:, None]
        ahead = np.dstack((pose.x + steps * np.cos(angles), pose.y + steps * np.sin(angles)))
        points = ahead.reshape(-1, 2)
        columns, rows = np.rint(self._grid.to_cells(points)).astype(int).T
        height, width = self._room.shape
        room = self._room[rows.clip(0, height - 1), columns.clip(0, width - 1)]
        for other in everyone:
            if 0 < pose.distance_to(other) < LOOK_AHEAD_M:
                room = np.minimum(room, np.hypot(*(points - other[:2]).T) - self._radius)
        spare = np.minimum.accumulate(room.reshape(-1, HEADINGS) - self._radius, axis=0)
        return wrap_angle(float(angles[np.sqrt(spare.clip(0, 1)).sum(axis=0).argmax()]))
