"""A pinhole camera, and one moment's depth and colour from it."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from veto_common.errors import VetoError
from veto_common.geometry import Floats, Pose
from veto_perception.backend import Array, Backend, Bytes, View
from veto_perception.constants import NO_COLOUR

LARGEST_SIDE, SMALLEST_SIDE = 4096, 32
MIN_KNOWN = 0.005
"""The share of a frame's pixels that must have depth."""
KINECT_NOISE = 0.0015
GREY = NO_COLOUR & 255
OPTICAL = np.array([[0, 0, 1, 0], [-1, 0, 0, 0], [0, -1, 0, 0], [0, 0, 0, 1.0]])


class FrameError(VetoError):
    """This frame cannot be used, and has changed nothing. The next may do."""


class Pinhole(NamedTuple):
    fx: float
    fy: float
    cx: float
    cy: float

    def shrunk(self, factor: float) -> "Pinhole":
        cx, cy = ((centre + 0.5) / factor - 0.5 for centre in self[2:])
        return Pinhole(self.fx / factor, self.fy / factor, cx, cy)

    def view(self, transform: Floats) -> View:
        return tuple(np.concatenate((self, transform[:3].ravel()), dtype=np.float32))


def matrix_of(pose: Pose) -> Floats:
    cos, sin = math.cos(pose.yaw), math.sin(pose.yaw)
    return np.array([[cos, -sin, 0, pose.x], [sin, cos, 0, pose.y], [0, 0, 1, 0], [0, 0, 0, 1.0]])


def mount_of(model: Any, pan: float, tilt: float, is_stereo: bool) -> Floats:
    """In base_link, the optical frame of the camera that a Camera message describes."""
    x, y, z = map(float, model.position)
    cos, sin = math.cos(tilt), math.sin(tilt)
    left = model.baseline / 2 if is_stereo else 0.0
    tilted = np.array([[cos, 0, -sin, 0], [0, 1, 0, left], [sin, 0, cos, z], [0, 0, 0, 1]])
    return np.asarray(matrix_of(Pose(x, y, model.yaw + pan)) @ tilted @ OPTICAL)


def pinhole_of(model: Any, picture: NDArray[np.generic]) -> Pinhole:
    """For a camera that was never calibrated, from its field of view."""
    height, width = picture.shape[:2]
    focal = width / 2 / math.tan(model.field_of_view / 2)
    return Pinhole(focal, focal, (width - 1) / 2, (height - 1) / 2)


class Frame(NamedTuple):
    """On the back end's device."""

    depth: Array
    """Metres along the optical axis, or 0."""
    colour: Array
    """BGR."""
    camera: Pinhole
    noise: float = KINECT_NOISE
    """The depth's standard deviation, over its square."""
    is_stereo: bool = False


def check_size(picture: NDArray[np.generic]) -> None:
    if not SMALLEST_SIDE <= min(picture.shape[:2]) <= max(picture.shape[:2]) <= LARGEST_SIDE:
        limits = f"{SMALLEST_SIDE} to {LARGEST_SIDE} pixels"
        raise FrameError(f"the picture is {size_of(picture)}, and its sides must be {limits}.")


def size_of(picture: NDArray[np.generic]) -> str:
    return f"{picture.shape[1]} x {picture.shape[0]}"


def checked(backend: Backend, frame: Frame) -> Frame:
    if not (backend.download(frame.depth[::8, ::8]) > 0).mean() >= MIN_KNOWN:
        why = "; is it dark, or the view blank?" if frame.is_stereo else "."
        raise FrameError(f"the frame has no valid depth{why}")
    return frame


def depth_frame(
    backend: Backend,
    depth: NDArray[np.generic],
    colour: Bytes | None,
    camera: Pinhole,
    scale: float = 0.001,
) -> Frame:
    """`depth` is in metres if it has fractions, and else in steps of `scale`."""
    check_size(depth)
    if colour is None:
        colour = np.full((*depth.shape, 3), GREY, np.uint8)
    if depth.ndim != 2 or depth.dtype not in (np.uint16, np.float32):
        raise FrameError("depth must have one channel, of 16-bit integers or 32-bit floats.")
    if colour.shape != (*depth.shape, 3):
        sizes = f"the depth is {size_of(depth)} and the colour {size_of(colour)}"
        raise FrameError(f"{sizes}; the depth must be registered to the colour.")
    if depth.dtype == np.uint16:
        metres = backend.zeros(depth.shape, np.float32)
        backend.run("to_metres", len(depth), backend.upload(depth), scale, metres)
    else:
        # REP 117: +Inf is further than the camera can tell, and the rest is no reading.
        metres = backend.upload(np.nan_to_num(depth, posinf=1e3, neginf=0).clip(0, 1e3))
    return checked(backend, Frame(metres, backend.upload(colour), camera))
