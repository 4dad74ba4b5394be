"""Small copies of frames, one for each place and direction, to fuse again after a loop closure."""

import math
import zlib
from dataclasses import dataclass

import cv2
import numpy as np

from veto_common.geometry import Floats, Pose
from veto_mapping.reconstruction.backend import Backend
from veto_mapping.reconstruction.camera import Frame, Pinhole

WIDTH = 240
PLACE_M, DIRECTION_STEPS = 0.4, 4
UNSETTLED_S = 0.3
"""A frame this near a loop closure may have had its pose from before it or from after."""
LEVER_M = 3.0


@dataclass
class Photo:
    robot: str
    stamp: float
    pose: Floats
    """As it was first believed."""
    camera: Pinhole
    far: float
    depth: bytes
    jpeg: bytes
    correction: Pose

    def frame(self, backend: Backend) -> Frame:
        colour = np.asarray(cv2.imdecode(np.frombuffer(self.jpeg, np.uint8), cv2.IMREAD_COLOR))
        depth = np.frombuffer(zlib.decompress(self.depth), np.float16).reshape(colour.shape[:2])
        return Frame(backend.upload(depth.astype(np.float32)), backend.upload(colour), self.camera)


def matrix_of(pose: Pose) -> Floats:
    cos, sin = math.cos(pose.yaw), math.sin(pose.yaw)
    return np.array([[cos, -sin, 0, pose.x], [sin, cos, 0, pose.y], [0, 0, 1, 0], [0, 0, 0, 1.0]])


class Album:
    def __init__(self, backend: Backend, most_bytes: int) -> None:
        self.photos: dict[tuple[int, ...], Photo] = {}
        """Oldest first."""
        self._backend, self._room = backend, most_bytes

    def keep(self, robot: str, stamp: float, frame: Frame, pose: Floats, far: float) -> Photo:
        """It replaces an older one of the same view, so that what has gone stays gone."""
        step = max(1, frame.depth.shape[1] // WIDTH)
        depth, colour = (self._backend.download(each[::step, ::step]) for each in frame[:2])
        camera = Pinhole(*(number / step for number in frame.camera))
        packed = (
            zlib.compress(depth.astype(np.float16).tobytes(), 1),
            cv2.imencode(".jpg", colour, (cv2.IMWRITE_JPEG_QUALITY, 85))[1].tobytes(),
        )
        view = (
            *np.floor(pose[:3, 3] / PLACE_M).astype(int).tolist(),
            *np.rint(pose[:3, 2] * DIRECTION_STEPS).astype(int).tolist(),
        )
        self._drop(view)
        self.photos[view] = photo = Photo(robot, stamp, pose, camera, far, *packed, Pose())
        self._room -= sum(map(len, packed))
        while self._room < 0 and self.photos:
            self._drop(next(iter(self.photos)))
        return photo

    def correct(self, corrections: dict[str, Floats], least_m: float) -> bool:
        """Each robot has rows of a stamp, and the x, y and yaw that hold from then on. Unless a
        photo would move by `least_m`, nothing is changed and False is returned."""
        found = {}
        for view, photo in self.photos.items():
            if len(rows := corrections.get(photo.robot, np.empty((0, 4)))):
                around = np.searchsorted(
                    rows[:, 0], photo.stamp + np.array([0, -UNSETTLED_S, UNSETTLED_S]), "right"
                )
                found[view] = [
                    Pose(*rows[at - 1, 1:].tolist()) if at else photo.correction for at in around
                ]

        def apart(view: tuple[int, ...], one: Pose, other: Pose) -> float:
            at = Pose(*self.photos[view].pose[:2, 3].tolist())
            change = one.compose(at).relative_to(other.compose(at))
            return math.hypot(change.x, change.y) + LEVER_M * abs(change.yaw)

        if all(
            apart(view, new[0], self.photos[view].correction) < least_m
            for view, new in found.items()
        ):
            return False
        for view, (new, before, after) in found.items():
            self.photos[view].correction = new
            if apart(view, before, after) > 2 * least_m:
                self._drop(view)
        return True

    def _drop(self, view: tuple[int, ...]) -> None:
        if photo := self.photos.pop(view, None):
            self._room += len(photo.depth) + len(photo.jpeg)
