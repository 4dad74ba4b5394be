"""One picture, with where it was taken and what the other sensors saw at that moment."""

import math
from collections.abc import Sequence
from typing import Annotated, Any

import cv2
import msgspec
import numpy as np
from numpy.typing import NDArray

from veto_common.geometry import Floats, Pose
from veto_perception.backend import Bytes
from veto_perception.camera import GREY, FrameError, Pinhole, matrix_of
from veto_perception.pictures import decoded

VERSION = 1
WIDEST, DEPTH_WIDTH = 1280, 160
QUALITY = 92
NO_COLOUR_MM = 1
"""In the depth, for a pixel that the colour camera did not see. Nothing is that near."""
NO_POINTS: Floats = np.empty((0, 2))

Number = Annotated[float, msgspec.Meta(ge=-1e12, le=1e12)]
Focal = Annotated[float, msgspec.Meta(ge=1, le=1e6)]


class Photo(msgspec.Struct, frozen=True):
    """In MessagePack, this is a photo's file and its message."""

    version: int
    robot: str
    stamp: Number
    rows: Annotated[list[Number], msgspec.Meta(min_length=12, max_length=12)]
    """The camera's pose in the map: the top three rows of its matrix."""
    lens: tuple[Focal, Focal, Number, Number]
    jpeg: bytes
    depth_png: bytes = b""
    """In millimetres, with 0 for unknown. It is smaller than the picture."""
    noise: Number = 0.0
    """The depth's standard deviation, over its square."""
    hits: list[tuple[Number, Number]] = []
    """The laser's, in the map."""
    people: list[tuple[Number, Number]] = []
    """And other robots."""
    speed: Number = 0.0
    turn_rate: Number = 0.0

    @property
    def pose(self) -> Floats:
        return np.reshape([*self.rows, 0, 0, 0, 1.0], (4, 4))

    @property
    def camera(self) -> Pinhole:
        return Pinhole(*self.lens)

    def pixels(self) -> Bytes:
        """BGR. It raises FrameError."""
        return decoded(self.jpeg, is_depth=False)

    def depth(self) -> NDArray[np.float32] | None:
        if not self.depth_png:
            return None
        millimetres = decoded(self.depth_png, is_depth=True)
        if millimetres.ndim != 2:
            raise FrameError("the photo's depth is damaged.")
        return np.asarray(millimetres * np.float32(0.001), np.float32)

    def moved(self, correction: Pose) -> "Photo":
        hits, people = (
            _listed(correction.apply(np.reshape(each, (-1, 2))))
            for each in (self.hits, self.people)
        )
        rows = (matrix_of(correction) @ self.pose)[:3].ravel().tolist()
        return msgspec.structs.replace(self, rows=rows, hits=hits, people=people)


def encoded(photo: Photo) -> bytes:
    return msgspec.msgpack.encode(photo)


def photo_from(data: bytes) -> Photo:
    try:
        version = msgspec.msgpack.decode(data, type=_Versioned).version
        if version > VERSION:
            raise FrameError(f"it has version {version}, and VETO reads {VERSION}; upgrade VETO.")
        photo = msgspec.msgpack.decode(data, type=Photo)
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        raise FrameError("it is damaged, or no photo.") from None
    if not abs(np.linalg.det(photo.pose) - 1) < 0.01:
        raise FrameError("its pose is damaged.")
    return photo


class _Versioned(msgspec.Struct):
    version: int


def take_photo(
    robot: str,
    stamp: float,
    pose: Floats,
    camera: Pinhole,
    colour: Bytes,
    depth: NDArray[Any] | None = None,
    hits: Floats = NO_POINTS,
    people: Floats | Sequence[tuple[float, float]] = (),
    **more: float,
) -> Photo:
    """`depth` is in metres, and has the picture's size. `more` are a Photo's last fields."""
    depth_png = b""
    if depth is not None:
        step = math.ceil(depth.shape[1] / DEPTH_WIDTH)
        small = np.s_[step // 2 :: step, step // 2 :: step]
        millimetres = (depth[small] * 1000).clip(0, 65535).astype(np.uint16)
        millimetres[(colour[small] == GREY).all(axis=2) & (millimetres == 0)] = NO_COLOUR_MM
        depth_png = cv2.imencode(".png", millimetres)[1].tobytes()
    if (factor := math.ceil(colour.shape[1] / WIDEST)) > 1:
        smaller = cv2.resize(colour, None, None, 1 / factor, 1 / factor, cv2.INTER_AREA)
        colour, camera = np.asarray(smaller, np.uint8), camera.shrunk(factor)
    fx, fy, cx, cy = map(float, camera)
    return Photo(
        VERSION,
        robot,
        stamp,
        pose[:3].ravel().tolist(),
        (fx, fy, cx, cy),
        jpeg_of(colour),
        depth_png,
        hits=_listed(hits),
        people=_listed(np.reshape(people, (-1, 2))),
        **{name: float(value) for name, value in more.items()},
    )


def jpeg_of(colour: Bytes) -> bytes:
    return cv2.imencode(".jpg", colour, (cv2.IMWRITE_JPEG_QUALITY, QUALITY))[1].tobytes()


def _listed(points: Floats) -> list[tuple[float, float]]:
    return [(x, y) for x, y in points.round(3).tolist()]


SHORTEST_GAP_S, LONGEST_GAP_S = 0.24, 2.0
MOVED_M, TURNED = 0.12, math.cos(math.radians(6))


class Shutter:
    """Says when a camera's view is new enough for another photo."""

    def __init__(self) -> None:
        self._stamp, self._pose = -math.inf, np.eye(4)

    def is_due(self, stamp: float, pose: Floats) -> bool:
        gap = abs(stamp - self._stamp)
        if gap < SHORTEST_GAP_S or (gap < LONGEST_GAP_S and is_same_view(pose, self._pose)):
            return False
        self._stamp, self._pose = stamp, pose
        return True


def is_same_view(one: Floats, other: Floats) -> bool:
    is_near = math.dist(one[:3, 3], other[:3, 3]) < MOVED_M
    return is_near and bool(one[:3, 2] @ other[:3, 2] > TURNED)
