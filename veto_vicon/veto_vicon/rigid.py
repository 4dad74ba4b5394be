"""Poses in space, one or many, as rows of x, y, z and a quaternion's x, y, z, w."""

import math

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.transform import Rotation

from veto_common.geometry import Floats, Pose

COLUMNS = 7
IDENTITY: Floats = np.array([0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0])
UP_AXES = {"z": (0.0, 0.0, 0.0), "y": (math.pi / 2, 0.0, 0.0), "x": (0.0, -math.pi / 2, 0.0)}
"""The rotation vector that turns each into z."""


def rotation_of(poses: Floats) -> Rotation:
    return Rotation.from_quat(poses[..., 3:])


def pose_rows(positions: Floats, rotation: Rotation) -> Floats:
    return np.concatenate((positions, rotation.as_quat()), axis=-1)


def compose(first: Floats, second: Floats) -> Floats:
    turn = rotation_of(first)
    positions = first[..., :3] + turn.apply(np.array(second[..., :3]))
    return pose_rows(positions, turn * rotation_of(second))


def inverse(poses: Floats) -> Floats:
    back = rotation_of(poses).inv()
    return pose_rows(-back.apply(np.array(poses[..., :3])), back)


def from_planar(pose: Pose, z: float = 0.0) -> Floats:
    return np.array([pose.x, pose.y, z, 0.0, 0.0, math.sin(pose.yaw / 2), math.cos(pose.yaw / 2)])


def to_planar(pose: Floats) -> Pose:
    """With the heading of its x axis."""
    x, y, _, qx, qy, qz, qw = pose.tolist()
    return Pose(x, y, math.atan2(2 * (qw * qz + qx * qy), 1 - 2 * (qy * qy + qz * qz)))


def standing_at(origin: Pose, up: str) -> Floats:
    """A frame whose floor is the map's."""
    upright = pose_rows(np.zeros(3), Rotation.from_rotvec(UP_AXES[up]))
    return compose(from_planar(origin), upright)


def are_poses(rows: Floats) -> NDArray[np.bool_]:
    """Whether each is finite and has a unit quaternion, near enough."""
    with np.errstate(over="ignore", invalid="ignore"):
        is_unit = np.abs(np.linalg.norm(rows[..., 3:], axis=-1) - 1) < 0.1
        return np.asarray(is_unit & (np.abs(rows[..., :3]) < 1e7).all(axis=-1))
