"""Which parts of the building a photo shows, and how sharply."""

import math

import cv2
import numpy as np
from numpy.typing import NDArray

from veto_common.geometry import Floats
from veto_perception.backend import Bytes, Singles
from veto_perception.photos.patches import Building, Patch
from veto_perception.photos.photo import NO_COLOUR_MM, Photo

REACH_M = 5.0
BEARINGS = 1440
TALLEST_M = 2.05
"""A laser does not tell how tall a thing is, so each is taken to hide a doorway's height."""
THING_RADIUS_M, PERSON_RADIUS_M = 0.25, 0.55
BEHIND_WALL_M, BEFORE_WALL_M, SIGMAS = 0.06, 0.15, 3.0
BORDER_PIXELS = 3
LEVEL = 0.2
"""A camera that is tilted or rolled by more also sees what is beside it in the plan."""
LEAST_DENSITY = 25.0
"""In pixels a metre. Less is only a smear."""
DOUBT_S = 0.05
"""Of when a picture was taken, and for how long. A moving camera smears and misplaces it."""


class View:
    def __init__(self, photo: Photo, building: Building) -> None:
        """It raises FrameError."""
        self.photo, self.pixels = photo, photo.pixels()
        self._turn, self._eye = photo.pose[:3, :3], photo.pose[:3, 3]
        x, y = self._place = self._eye[:2].tolist()
        self._level_axes = self._turn[:2, ::2].T.tolist()
        self._slope = 1.15 * self.pixels.shape[1] / 2 / photo.camera.fx
        self._to_walls = _ranges_to_edges(building.edges_near(x, y, REACH_M) - (x, y))
        things = building.things_near(x, y, REACH_M, np.reshape(photo.hits, (-1, 2)))
        self._to_things = _ranges_to_discs(things - (x, y), THING_RADIUS_M)
        self._to_people = _ranges_to_people(photo)
        self._depth = self._nearest = photo.depth()
        if self._depth is not None:
            # Depth is ragged at an edge, so what stands in front is made a little larger.
            known = np.where(self._depth > 0, self._depth, np.float32(np.inf))
            self._nearest = np.asarray(cv2.erode(known, np.ones((5, 5), np.uint8)), np.float32)
        self._blur_pixels = _blur_of(self.pixels)

    def may_show(self, patch: Patch) -> bool:
        """A quick look, which spares most patches the full one."""
        (x, y), (eye_x, eye_y) = patch.middle, self._place
        across, ahead = (a * (x - eye_x) + b * (y - eye_y) for a, b in self._level_axes)
        radius = 1.9 if patch.is_floor else 1.0
        is_beside = abs(across) - ahead * self._slope > radius * math.hypot(1, self._slope)
        is_level = abs(self._turn[2, 2]) < LEVEL and abs(self._turn[2, 0]) < LEVEL
        return not (is_beside and is_level) and math.hypot(x - eye_x, y - eye_y) < REACH_M + radius

    def sharpness(self, patch: Patch, count: int) -> Singles:
        """For `count` places a side: the details a metre that it shows there, or 0 for none."""
        across, down, normals = patch.lattice(count)
        rays = across + down[:, None] - self._eye
        u, v, ahead = self._projected(across, down)
        height, width = self.pixels.shape[:2]
        is_shown = (ahead > 0.1) & (np.minimum(u, v) > BORDER_PIXELS)
        is_shown &= (u < width - 1 - BORDER_PIXELS) & (v < height - 1 - BORDER_PIXELS)
        if not is_shown.any():
            return np.zeros((count, count), np.float32)
        ranges, distances = np.hypot(rays[..., 0], rays[..., 1]), np.linalg.norm(rays, axis=2)
        bearings = _bearing_of(rays)
        facing = -(rays * normals).sum(axis=2) / distances
        # One bearing spans more of a wall, the more aslant it meets it.
        slack = BEHIND_WALL_M + ranges * math.tau / BEARINGS / np.maximum(facing, 0.1)
        is_shown &= ranges < np.minimum(self._to_walls[bearings] + slack, REACH_M)
        # Also what is before them, since it is blacked out with them when the photo is kept.
        is_shown &= ~_is_a_person(self._to_people[bearings], rays, self._eye[2], 0.15)
        is_free = ~self._is_behind(self._to_things[bearings], ranges, rays[..., 2])
        if self._depth is not None and self._nearest is not None:
            scale = self._depth.shape[1] / width
            rows = (v * scale).clip(0, len(self._depth) - 1).astype(int)
            columns = (u * scale).clip(0, self._depth.shape[1] - 1).astype(int)
            measured, nearest = self._depth[rows, columns], self._nearest[rows, columns]
            doubt = BEFORE_WALL_M / np.maximum(facing, 0.3) + SIGMAS * self.photo.noise * ahead**2
            is_shown &= (nearest > ahead - doubt) & (nearest > NO_COLOUR_MM / 500)
            # Only a sensor that could tell a thing from the wall overrules the laser.
            is_free |= (measured > 0) & (doubt < 3 * BEFORE_WALL_M)
        focal, photo = self.photo.camera.fx, self.photo
        smear = DOUBT_S * focal * (abs(photo.turn_rate) + abs(photo.speed) / distances / 2)
        density = focal * facing * distances / np.maximum(ahead, 0.1) ** 2
        is_shown &= is_free & (density > LEAST_DENSITY)
        details = density / np.hypot(self._blur_pixels, smear / 3)
        return np.where(is_shown, details, 0).astype(np.float32)

    def picture_of(self, patch: Patch, count: int) -> Bytes:
        u, v, _ = self._projected(*patch.lattice(count)[:2])
        picture = cv2.remap(self.pixels, u, v, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        return np.asarray(picture, np.uint8)

    def _projected(self, across: Floats, down: Floats) -> tuple[Singles, Singles, Singles]:
        columns = ((across - self._eye) @ self._turn).astype(np.float32)
        rows = (down @ self._turn).astype(np.float32)
        x, y, z = (columns[:, axis] + rows[:, axis, None] for axis in range(3))
        fx, fy, cx, cy = self.photo.lens
        ahead = np.maximum(z, np.float32(0.01))
        return x / ahead * fx + cx, y / ahead * fy + cy, z

    def _is_behind(self, to_front: Floats, ranges: Floats, rises: Floats) -> NDArray[np.bool_]:
        passes_at = self._eye[2] + rises * np.minimum(to_front / np.maximum(ranges, 1e-6), 1)
        return np.asarray((to_front < ranges) & (passes_at < TALLEST_M))


def without_people(photo: Photo) -> Bytes | None:
    """Its pixels, black wherever someone may be; None if nobody is."""
    if not photo.people:
        return None
    pixels, (fx, fy, cx, cy) = photo.pixels(), photo.lens
    step = 8
    rows, columns = np.mgrid[0 : len(pixels) : step, 0 : pixels.shape[1] : step] + step / 2
    rays = np.dstack(((columns - cx) / fx, (rows - cy) / fy, 1 + 0 * rows)) @ photo.pose[:3, :3].T
    ranges = _ranges_to_people(photo, PERSON_RADIUS_M - 0.1)[_bearing_of(rays)]
    is_person = _is_a_person(ranges, rays, photo.pose[2, 3], 0.0)
    if not is_person.any():
        return None
    pixels[is_person.repeat(step, 0).repeat(step, 1)[: len(pixels), : pixels.shape[1]]] = 0
    return pixels


def _is_a_person(ranges: Floats, rays: Floats, eye: float, margin: float) -> NDArray[np.bool_]:
    """`ranges` are to the nearest person in each ray's bearing."""
    slopes = rays[..., 2] / np.maximum(np.hypot(rays[..., 0], rays[..., 1]), 1e-6)
    heights = eye + slopes * np.minimum(ranges, 99)
    return np.asarray((ranges < 99) & (heights > -margin) & (heights < TALLEST_M + margin))


def _bearing_of(rays: Floats) -> NDArray[np.intp]:
    turns = np.arctan2(rays[..., 1], rays[..., 0]) / math.tau
    return np.asarray(np.rint(turns * BEARINGS).astype(np.intp) % BEARINGS)


_ANGLES = np.arange(BEARINGS) * math.tau / BEARINGS
_WAYS = np.column_stack((np.cos(_ANGLES), np.sin(_ANGLES)))


def _ranges_to_edges(edges: Floats) -> Floats:
    """From the origin, in each bearing."""
    (x, y), (dx, dy) = edges[:, 0].T, (edges[:, 1] - edges[:, 0]).T
    with np.errstate(divide="ignore", invalid="ignore"):
        slant = _WAYS @ (dy, -dx)
        ranges, shares = (x * dy - y * dx) / slant, _WAYS @ (-y, x) / slant
    is_hit = (ranges > 0) & (shares >= 0) & (shares <= 1)
    return np.asarray(np.where(is_hit, ranges, np.inf).min(axis=1, initial=np.inf))


def _ranges_to_discs(middles: Floats, radius: float) -> Floats:
    middles = middles[np.hypot(*middles.T) < 2 * REACH_M]
    middles = middles[np.unique(np.floor(middles / 0.08), axis=0, return_index=True)[1]]
    distances = np.hypot(*middles.T)
    spans = np.arcsin(radius / np.maximum(distances, radius)) / math.tau * BEARINGS
    ranges = np.full(2 * BEARINGS, np.inf)
    firsts = (_bearing_of(middles) - spans.astype(int)) % BEARINGS
    # The furthest first, so that nearer ones cover them.
    for at in np.argsort(-distances).tolist():
        ranges[firsts[at] : firsts[at] + 2 * int(spans[at]) + 1] = max(distances[at] - radius, 0)
    return np.asarray(ranges.reshape(2, -1).min(axis=0))


def _ranges_to_people(photo: Photo, radius: float = PERSON_RADIUS_M) -> Floats:
    return _ranges_to_discs(np.reshape(photo.people, (-1, 2)) - photo.pose[:2, 3], radius)


def _blur_of(pixels: Bytes) -> float:
    """About how many pixels wide its sharpest edges are. Blurring it again flattens a sharp edge
    much, and a soft one little."""
    grey = np.asarray(cv2.cvtColor(pixels, cv2.COLOR_BGR2GRAY), np.float32)
    again = 1.5
    sharp, soft = (
        float(np.percentile(np.abs(np.diff(each[::4], axis=1)), 99.8)) + 0.5
        for each in (grey, cv2.GaussianBlur(grey, (0, 0), again))
    )
    return max(1.0, again / math.sqrt(max((sharp / soft) ** 2 - 1, 0.05)))
