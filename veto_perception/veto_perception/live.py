"""A running lab's surface: fused from all its cameras, and kept in line with a map that changes."""

import math
import zlib
from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass

import cv2
import numpy as np

from veto_common.geometry import Floats, Pose
from veto_common.surface_blocks import Block
from veto_perception.backend import Backend
from veto_perception.camera import Frame, Pinhole, matrix_of
from veto_perception.constants import SIDE, STEPS_A_VOXEL
from veto_perception.loop_closures import correction_at, gap_between
from veto_perception.volume import LIVELY, Patch, Volume, Voxels, steps_of

WIDTH = 240
PLACE_M, DIRECTION_STEPS = 0.4, 4
UNSETTLED_S = 0.3
"""A frame this near a loop closure may have had its pose from before it or from after."""


@dataclass
class KeyFrame:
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


class KeyFrames:
    """Small copies of frames, one for each place and direction, to fuse again after a loop
    closure."""

    def __init__(self, backend: Backend, most_bytes: int) -> None:
        self.kept: dict[tuple[int, ...], KeyFrame] = {}
        """Oldest first."""
        self._backend, self._room = backend, most_bytes

    def keep(self, robot: str, stamp: float, frame: Frame, pose: Floats, far: float) -> KeyFrame:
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
        self.kept[view] = key_frame = KeyFrame(robot, stamp, pose, camera, far, *packed, Pose())
        self._room -= sum(map(len, packed))
        while self._room < 0 and self.kept:
            self._drop(next(iter(self.kept)))
        return key_frame

    def correct(self, corrections: dict[str, Floats], least_m: float) -> bool:
        """Each robot has rows of a stamp, and the x, y and yaw that hold from then on. Unless a
        photo would move by `least_m`, nothing is changed and False is returned."""
        found = {}
        for view, key_frame in self.kept.items():
            rows = corrections.get(key_frame.robot, np.empty((0, 4)))
            stamps = (key_frame.stamp + gap for gap in (0, -UNSETTLED_S, UNSETTLED_S))
            found[view] = [correction_at(rows, stamp) or key_frame.correction for stamp in stamps]

        def apart(view: tuple[int, ...], one: Pose, other: Pose) -> float:
            return gap_between(Pose(*self.kept[view].pose[:2, 3].tolist()), one, other)

        if all(
            apart(view, new[0], self.kept[view].correction) < least_m for view, new in found.items()
        ):
            return False
        for view, (new, before, after) in found.items():
            self.kept[view].correction = new
            if apart(view, before, after) > 2 * least_m:
                self._drop(view)
        return True

    def _drop(self, view: tuple[int, ...]) -> None:
        if key_frame := self.kept.pop(view, None):
            self._room += len(key_frame.depth) + len(key_frame.jpeg)


VOLUME_SHARE, KEY_FRAME_SHARE = 0.6, 0.15
"""Of the memory. The rest is for the meshes, which are far smaller than their blocks."""
FARTHEST_M = 4.0
MAX_NOISE_VOXELS = 2.0
TIMING_DOUBT_S = 0.04
"""Between a picture and its pose. In a fast turn that smears all but what is near."""
NEAREST_FAR_M = 1.8
FORGETS_EVERY = 3
WORTH_MESHING = 0.15
PHOTO_GAIN, PHOTOS_A_STEP = 3, 40
MOVED_VOXELS = 1.5


class LiveSurface:
    def __init__(self, backend: Backend, voxel: float, most_bytes: int, keeps_photos: bool) -> None:
        self.volume = Volume(backend, voxel, int(most_bytes * VOLUME_SHARE), LIVELY)
        self.patches: dict[Block, Patch] = {}
        self.unsent: dict[Block, None] = {}
        """In order. One that has no patch is gone."""
        self.rebuilds = 0
        self._backend = backend
        self._key_frames = (
            KeyFrames(backend, int(most_bytes * KEY_FRAME_SHARE)) if keeps_photos else None
        )
        self._to_fuse_again = deque[KeyFrame]()
        self._columns: dict[tuple[int, int], dict[Block, Patch]] = {}
        """The patches again, by the square metre."""
        self._points: dict[tuple[int, int], Floats] = {}
        self._frames = 0
        self._earlier = Voxels.none()

    def restore(self, voxels: Voxels) -> None:
        """Before any frame: what an earlier run has seen."""
        self.volume.restore(voxels)
        self._replace(self.volume.changed())
        if self._key_frames:
            # It has no key frames, so a rebuild starts from it.
            self._earlier = voxels

    @property
    def is_rebuilding(self) -> bool:
        return bool(self._to_fuse_again)

    def add(
        self, robot: str, stamp: float, frame: Frame, pose: Floats, turn_rate: float = 0.0
    ) -> None:
        error = MAX_NOISE_VOXELS * self.volume.voxel
        sharp = max(error / (abs(turn_rate) * TIMING_DOUBT_S + 1e-6), NEAREST_FAR_M)
        far = min(FARTHEST_M, math.sqrt(error / frame.noise), sharp)
        self._frames += 1
        if not self.is_rebuilding:
            self._fuse(frame, pose, far, 1, frame.is_stereo and not self._frames % FORGETS_EVERY)
        if self._key_frames:
            key_frame = self._key_frames.keep(robot, stamp, frame, pose, far)
            if self.is_rebuilding:
                self._to_fuse_again.append(key_frame)

    def correct(self, corrections: dict[str, Floats]) -> None:
        key_frames = self._key_frames
        if (
            key_frames
            and not self.is_rebuilding
            and key_frames.correct(corrections, MOVED_VOXELS * self.volume.voxel)
        ):
            self.rebuilds += 1
            self.volume.make_room(1.0)
            self.volume.restore(self._earlier)
            self._to_fuse_again += key_frames.kept.values()

    def step(self) -> None:
        """Meshes what has changed. While it is rebuilt, the old surface stays."""
        if not (waiting := self._to_fuse_again):
            self._replace(self.volume.changed(WORTH_MESHING))
            return
        for key_frame in (waiting.popleft() for _ in range(min(len(waiting), PHOTOS_A_STEP))):
            self._fuse(
                key_frame.frame(self._backend),
                matrix_of(key_frame.correction) @ key_frame.pose,
                key_frame.far,
                PHOTO_GAIN,
            )
        if not waiting:
            self._replace(
                (dict.fromkeys(self.patches, Patch()) | dict(self.volume.changed())).items()
            )

    def points_near(self, x: float, y: float, reach: float) -> Floats:
        """Rows of x, y and z, in at least that square."""
        across, up = (
            range(math.floor(n - reach - SIDE * self.volume.voxel), math.floor(n + reach) + 1)
            for n in (x, y)
        )
        near = [(i, j) for i in across for j in up if (i, j) in self._columns]
        for column in (column for column in near if column not in self._points):
            self._points[column] = steps_of(self._columns[column])[0].astype(float) * (
                self.volume.voxel / STEPS_A_VOXEL
            )
        points = np.vstack([np.empty((0, 3)), *(self._points[column] for column in near)])
        while len(self._points) > 2000:
            del self._points[next(iter(self._points))]
        return points

    def _fuse(
        self, frame: Frame, pose: Floats, far: float, gain: int, forgets: bool = False
    ) -> None:
        if self.volume.is_nearly_full:
            self._replace((block, Patch()) for block in self.volume.make_room())
        self.volume.fuse(frame, pose, far, gain, forgets)

    def _replace(self, patches: Iterable[tuple[Block, Patch]]) -> None:
        side = SIDE * self.volume.voxel
        for block, patch in patches:
            if patch == (old := self.patches.get(block, Patch())) or patch.looks_like(old):
                continue
            column = math.floor(block[0] * side), math.floor(block[1] * side)
            self.unsent[block] = None
            self._points.pop(column, None)
            self.patches[block] = self._columns.setdefault(column, {})[block] = patch
            if not patch.quads:
                del self.patches[block], self._columns[column][block]
                if not self._columns[column]:
                    del self._columns[column]
