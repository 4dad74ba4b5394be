"""A running lab's surface: fused from all its cameras, and kept in line with a map that changes."""

import math
from collections import deque
from collections.abc import Iterable

import numpy as np

from veto_common.geometry import Floats
from veto_mapping.reconstruction.album import Album, Photo, matrix_of
from veto_mapping.reconstruction.backend import Backend
from veto_mapping.reconstruction.camera import Frame
from veto_mapping.reconstruction.constants import SIDE, STEPS_A_VOXEL
from veto_mapping.reconstruction.patch import Block, Patch, steps_of
from veto_mapping.reconstruction.volume import LIVELY, Volume

VOLUME_SHARE, ALBUM_SHARE = 0.6, 0.15
"""Of the memory. The rest is for the meshes, which are smaller than their blocks."""
FARTHEST_M = 4.0
MOST_NOISE_VOXELS = 2.0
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
        self._album = Album(backend, int(most_bytes * ALBUM_SHARE)) if keeps_photos else None
        self._to_fuse_again = deque[Photo]()
        self._columns: dict[tuple[int, int], dict[Block, Patch]] = {}
        """The patches again, by the square metre."""
        self._points: dict[tuple[int, int], Floats] = {}
        self._frames = 0

    @property
    def is_rebuilding(self) -> bool:
        return bool(self._to_fuse_again)

    def add(
        self, robot: str, stamp: float, frame: Frame, pose: Floats, turn_rate: float = 0.0
    ) -> None:
        error = MOST_NOISE_VOXELS * self.volume.voxel
        sharp = max(error / (abs(turn_rate) * TIMING_DOUBT_S + 1e-6), NEAREST_FAR_M)
        far = min(FARTHEST_M, math.sqrt(error / frame.noise), sharp)
        self._frames += 1
        if not self.is_rebuilding:
            self._fuse(frame, pose, far, 1, frame.is_stereo and not self._frames % FORGETS_EVERY)
        if self._album:
            photo = self._album.keep(robot, stamp, frame, pose, far)
            self._to_fuse_again += [photo] * self.is_rebuilding

    def correct(self, corrections: dict[str, Floats]) -> None:
        album = self._album
        if (
            album
            and not self.is_rebuilding
            and album.correct(corrections, MOVED_VOXELS * self.volume.voxel)
        ):
            self.rebuilds += 1
            self.volume.make_room(1.0)
            self._to_fuse_again += album.photos.values()

    def step(self) -> None:
        """Meshes what has changed. While it is rebuilt, the old surface stays."""
        if not (waiting := self._to_fuse_again):
            self._replace(self.volume.changed(WORTH_MESHING))
            return
        for photo in (waiting.popleft() for _ in range(min(len(waiting), PHOTOS_A_STEP))):
            self._fuse(
                photo.frame(self._backend),
                matrix_of(photo.correction) @ photo.pose,
                photo.far,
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
