"""Where a detection is, and how large: by the photo's depth, or else by the laser."""

from typing import NamedTuple

import numpy as np

from veto_common.geometry import Floats
from veto_perception.backend import Singles
from veto_perception.objects.detector import Detection
from veto_perception.objects.kinds import Kind, kind_of
from veto_perception.photos.photo import Photo

NEAREST_M, FARTHEST_M = 0.3, 5.0
FLOOR_M = 0.08
FEWEST_PIXELS, FEWEST_HITS, MOST_POINTS = 20, 3, 150
EDGE_PIXELS = 4
MOST_NOISE_M = 0.3
BOX_ON_FLOOR_M = 0.3
NARROWEST_M, WIDEST_M = 0.28, 4.0
"""The first is of what stands on the floor."""


class Sighting(NamedTuple):
    kind: Kind
    points: Floats
    """On its surface, as x and y in the map."""
    bottom: float
    top: float
    width: float
    """Across the line of sight."""
    is_whole: bool
    """The picture's edge cuts nothing off."""
    eye: Floats
    """The camera's pose."""

    @property
    def place(self) -> Floats:
        return np.asarray(np.median(self.points, axis=0))


class Sensed:
    """What a photo's other sensors say is in each part of its picture."""

    def __init__(self, photo: Photo, size: tuple[int, int]) -> None:
        self.photo, self.size = photo, size
        self._pose = photo.pose
        self._depth: Singles | None = photo.depth()
        self._hits = np.reshape(photo.hits, (-1, 2))

    def projected(self, points: Floats) -> tuple[Floats, Floats, Floats]:
        """For (N, 3) points in the map: their columns, rows and depths."""
        x, y, z = ((points - self._pose[:3, 3]) @ self._pose[:3, :3]).T
        fx, fy, cx, cy = self.photo.lens
        return fx * x / np.maximum(z, 0.01) + cx, fy * y / np.maximum(z, 0.01) + cy, z

    def sighting(self, detection: Detection) -> Sighting | None:
        if not (kind := kind_of(detection.label)):
            return None
        left, top, right, bottom = detection.box
        width, height = self.size
        is_cut_above, is_cut_below = top < EDGE_PIXELS, bottom > height - EDGE_PIXELS
        points = self._by_depth(detection)
        # A laser cannot tell what stands on a table from the wall behind it.
        if points is None and (kind.stands or kind.asset == "plant"):
            points = self._by_laser(detection, is_cut_below)
        if points is None:
            return None
        ahead = float(np.median(self.projected(points)[2]))
        corners = self._unprojected(np.array([left, right]), np.array([top, bottom]), ahead)
        across = (right - left) * ahead / self.photo.camera.fx
        low, high = float(corners[1, 2]), float(corners[0, 2])
        if np.ptp(points[:, 2]):
            # Seen from above, a box also spans the thing's depth.
            lowest, highest = np.percentile(points[:, 2], (2, 99)).tolist()
            low, high = max(low, lowest - 0.04 * ahead), min(high, highest + 0.04 * ahead)
        if low < BOX_ON_FLOOR_M or kind.stands:
            low = 0.0
        least, most = kind.heights
        is_too_low = high - low < least and not (is_cut_above or (is_cut_below and low))
        if is_too_low or not 0 < high - low < most or across > WIDEST_M:
            return None
        is_whole = left > EDGE_PIXELS and right < width - EDGE_PIXELS and not is_cut_above
        if kind.stands and is_whole and across < NARROWEST_M:
            return None
        thinned = points[:: len(points) // MOST_POINTS + 1, :2]
        return Sighting(kind, thinned, low, high, across, is_whole, self._pose)

    def sees_through(self, place: Floats, radius: float) -> bool:
        """Whether nothing is left of a thing with its middle at this x, y and z."""
        (u,), (v,), (ahead,) = self.projected(place[None])
        reach = self.photo.camera.fx * radius / max(ahead, 0.01)
        width, height = self.size
        if not (1 < ahead < FARTHEST_M - 1 and reach < u < width - reach and 0 < v < height):
            return False
        points = self._points_in((u - reach, max(v - reach, 0), u + reach, v + reach), 0.0)
        if len(points) >= FEWEST_PIXELS:
            is_near = self.projected(points)[2] < ahead + radius
            return bool((is_near & (points[:, 2] > FLOOR_M)).mean() < 0.03)
        columns, _, depths = self.projected(self._hits_at(place[2]))
        behind = depths[(np.abs(columns - u) < reach) & (depths > 0)] > ahead + 2 * radius
        return bool(place[2] < 1 and len(behind) >= FEWEST_HITS and behind.all())

    def _by_depth(self, detection: Detection) -> Floats | None:
        points = self._points_in(detection.box, 0.08)
        depths = self.projected(points)[2]
        is_sound = (points[:, 2] > FLOOR_M) & (self.photo.noise * depths**2 < MOST_NOISE_M)
        is_sound &= depths < FARTHEST_M
        if np.count_nonzero(is_sound) < max(FEWEST_PIXELS, 0.15 * len(points)):
            return None
        return self._nearest_body(points[is_sound], detection, 30)

    def _by_laser(self, detection: Detection, is_cut_below: bool) -> Floats | None:
        left, _, right, bottom = detection.box
        points = self._hits_at(0.3)
        columns, _, depths = self.projected(points)
        is_inside = (columns > left) & (columns < right)
        is_inside &= (depths > NEAREST_M) & (depths < FARTHEST_M)
        # What stands on the floor has its foot at the bottom of its box, and a wall behind has not.
        feet = self._unprojected(columns, np.full(len(columns), bottom), depths)[:, 2]
        is_inside &= (feet > -BOX_ON_FLOOR_M) & ((feet < BOX_ON_FLOOR_M) | is_cut_below)
        if np.count_nonzero(is_inside) < FEWEST_HITS:
            return None
        return self._nearest_body(points[is_inside], detection, 10)

    def _nearest_body(self, points: Floats, detection: Detection, percentile: int) -> Floats:
        """A box also holds what is behind the thing, and a little of what is before it."""
        depths = self.projected(points)[2]
        front = float(np.percentile(depths, percentile))
        across = (detection.box[2] - detection.box[0]) * front / self.photo.camera.fx
        return np.asarray(points[np.abs(depths - front) < 0.08 + 0.5 * across])

    def _points_in(self, box: tuple[float, ...], inset: float) -> Floats:
        if self._depth is None:
            return np.empty((0, 3))
        scale = self._depth.shape[1] / self.size[0]
        left, top, right, bottom = (max(side, 0) * scale for side in box)
        across, down = (right - left) * inset, (bottom - top) * inset
        first_row, first_column = round(top + down), round(left + across)
        window = self._depth[first_row : round(bottom - down), first_column : round(right - across)]
        rows, columns = np.nonzero(window > NEAREST_M)
        u, v = (columns + first_column + 0.5) / scale, (rows + first_row + 0.5) / scale
        return self._unprojected(u, v, window[rows, columns].astype(float))

    def _hits_at(self, height: float) -> Floats:
        return np.column_stack((self._hits, np.full(len(self._hits), height)))

    def _unprojected(self, u: Floats, v: Floats, ahead: Floats | float) -> Floats:
        fx, fy, cx, cy = self.photo.lens
        rays = np.column_stack(((u - cx) / fx, (v - cy) / fy, np.ones(len(u))))
        points = rays * np.reshape(ahead, (-1, 1))
        return np.asarray(points @ self._pose[:3, :3].T + self._pose[:3, 3])
