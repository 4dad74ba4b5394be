"""A recording's mesh, and its camera's way."""

from collections.abc import Callable

import numpy as np
from scipy.spatial.transform import Rotation

from veto_common.geometry import Floats
from veto_common.surface_blocks import Block
from veto_mapping.level.gltf import Material, Part, write_glb
from veto_mapping.level.mesh import Vertices
from veto_perception.backend import Backend
from veto_perception.camera import FrameError
from veto_perception.odometry import Odometer
from veto_perception.recordings.shot import Shot
from veto_perception.volume import LASTING, Patch, Surface, Volume, joined

MAX_NOISE_VOXELS = 3.0


class Reconstruction:
    def __init__(
        self,
        backend: Backend,
        voxel: float,
        most_bytes: int,
        far: float,
        tracks: bool,
        warn: Callable[[str], None],
    ) -> None:
        """If it `tracks`, only the first given pose is used; if not, every one."""
        self.poses: list[tuple[float, Floats]] = []
        self.fused = self.lost = self.refused = 0
        self._volume = Volume(backend, voxel, most_bytes)
        self._odometer = Odometer(backend)
        self._far, self._tracks, self._warn = far, tracks, warn
        self._patches: dict[Block, Patch] = {}
        self._is_placed = False

    def add(self, shot: Shot) -> None:
        given = None if self._tracks and self._is_placed else shot.pose
        self._is_placed |= given is not None
        if given is not None:
            self._odometer.place(given)
        try:
            frame = shot.load()
            if given is not None and not self._tracks:
                self._odometer.place(given, frame)
            elif lost := self._odometer.track(frame).lost:
                self.lost += 1
                raise FrameError(f"the camera is lost, since {lost}.")
            if self._volume.is_nearly_full:
                self._mesh()
                self._volume.make_room()
            far = min(self._far, (MAX_NOISE_VOXELS * self._volume.voxel / frame.noise) ** 0.5)
            self._volume.fuse(
                frame, self._odometer.pose, far, 1 if self.fused else LASTING.least_weight
            )
            self.fused, self._is_placed = self.fused + 1, True
        except FrameError as error:
            self.refused += 1
            self._warn(f"{shot.where}: {error}")
        self.poses.append((shot.stamp, self._odometer.pose))

    def surface(self) -> Surface:
        self._mesh()
        return joined(self._patches, self._volume.voxel)

    def trajectory(self) -> str:
        """In TUM's format."""
        poses = np.array([pose for _, pose in self.poses])
        rows = np.hstack((poses[:, :3, 3], Rotation.from_matrix(poses[:, :3, :3]).as_quat()))
        lines = zip(self.poses, rows.tolist(), strict=True)
        return "".join(
            f"{stamp:.6f} {' '.join(f'{n:.6f}' for n in row)}\n" for (stamp, _), row in lines
        )

    def _mesh(self) -> None:
        """A block that is freed keeps its mesh, unless the camera comes back to it."""
        self._patches.update(self._volume.changed())


# A surface as binary glTF, in the frame of the poses that it was made with.

UNTURN = np.array((1.0, -1.0, 1.0))
"""The level's writer turns z up into y up, and a camera's poses need have no up."""


def glb_of(surface: Surface) -> bytes:
    points, colours, triangles = surface
    a, b, c = points[triangles].transpose(1, 0, 2)
    faces = np.repeat(np.cross(b - a, c - a), 3, axis=0)
    corners = triangles.ravel()
    normals = np.column_stack([np.bincount(corners, part, len(points)) for part in faces.T]).astype(
        float
    )
    normals[~normals.any(axis=1)] = 0, 0, 1
    normals /= np.linalg.norm(normals, axis=1, keepdims=True)
    points, normals = (vectors[:, (0, 2, 1)] * UNTURN for vectors in (points, normals))
    vertices = Vertices(
        positions=points,
        normals=normals,
        colours=(colours / 255) ** 2.2,
        uv=points[:, :2],
        triangles=triangles,
    )
    return write_glb([Part("surface", Material("surface"), vertices)])
