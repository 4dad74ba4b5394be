"""Decoding a camera's pictures, and laying colour over depth."""

import io
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from veto_common.geometry import Floats
from veto_common.ros.pixels import numbers_of, pixels_of
from veto_perception.backend import Bytes
from veto_perception.camera import GREY, LARGEST_SIDE, FrameError, Pinhole

# The pixels of an Image or a CompressedImage, whether rclpy or a bag's reader has made it.

DEPTHS = ("16uc1", "mono16", "32fc1")
PNG = b"\x89PNG"


def depth_in(message: Any) -> NDArray[Any]:
    if hasattr(message, "format"):
        if "32fc1" in message.format.lower():
            raise FrameError("compressed depth must be 16UC1; use the raw topic.")
        return decoded((data := bytes(message.data))[max(data.find(PNG), 0) :], is_depth=True)
    if message.encoding.lower() not in DEPTHS:
        raise FrameError(f"depth must be 16UC1 or 32FC1, not {message.encoding[:20]}.")
    try:
        return numbers_of(message)[..., 0]
    except ValueError as error:
        raise FrameError(f"{error}.") from None


def colour_in(message: Any) -> NDArray[Any]:
    """BGR."""
    if hasattr(message, "format"):
        return decoded(bytes(message.data), is_depth=False)
    try:
        pixels = pixels_of(message)
    except ValueError as error:
        raise FrameError(f"{error}.") from None
    return pixels if pixels.ndim == 3 else cv2.cvtColor(pixels, cv2.COLOR_GRAY2BGR)


def decoded(data: bytes, is_depth: bool) -> NDArray[Any]:
    """Of a PNG or a JPEG. Its header is read first, since a small file may unpack to gigabytes."""
    try:
        with Image.open(io.BytesIO(data)) as header:
            is_small = max(header.size) <= LARGEST_SIDE
            header.verify()
    except Image.DecompressionBombError:
        is_small = False
    except Exception:
        raise FrameError("the picture is damaged, or no PNG or JPEG.") from None
    how = cv2.IMREAD_UNCHANGED if is_depth else cv2.IMREAD_COLOR | cv2.IMREAD_IGNORE_ORIENTATION
    if not is_small or (pixels := cv2.imdecode(np.frombuffer(data, np.uint8), how)) is None:
        raise FrameError(f"the picture is damaged, or over {LARGEST_SIDE} pixels a side.")
    return pixels


# Gives each pixel of a depth picture its colour, from a camera with another lens or place.

CELL_PIXELS = 2
HIDDEN_M, HIDDEN_SHARE = 0.05, 0.03
"""A point this far behind the nearest in its direction is hidden from the colour camera."""


def registered(
    metres: NDArray[Any], own: Pinhole, colour: Bytes, other: Pinhole, other_from_own: Floats
) -> Bytes:
    """Of the depth's size, and GREY where the colour camera does not see the point."""
    rows = np.arange(metres.shape[0], dtype=np.float32)[:, None]
    columns = np.arange(metres.shape[1], dtype=np.float32)
    is_known = np.isfinite(metres) & (metres > 0)
    depth = np.where(is_known, metres, np.float32(1))
    across, down = (columns - own.cx) / own.fx, (rows - own.cy) / own.fy
    x, y, z = (
        (a * across + b * down + c) * depth + shift
        for a, b, c, shift in other_from_own[:3].tolist()
    )
    is_known &= z > 0
    z = np.where(is_known, z, np.float32(1))
    u, v = other.fx * x / z + other.cx, other.fy * y / z + other.cy
    height, width = colour.shape[:2]
    is_known &= (u >= 0) & (u <= width - 1) & (v >= 0) & (v <= height - 1)

    cell = CELL_PIXELS * max(1.0, other.fx / own.fx)
    cells = (v[is_known] / cell).astype(np.intp) * width + (u[is_known] / cell).astype(np.intp)
    nearest = np.full(int(height / cell + 1) * width, np.inf, np.float32)
    away = z[is_known]
    np.minimum.at(nearest, cells, away)
    is_known[is_known] = away <= nearest[cells] * (1 + HIDDEN_SHARE) + HIDDEN_M

    painted = np.asarray(cv2.remap(colour, u, v, cv2.INTER_LINEAR), np.uint8)
    painted[~is_known] = GREY
    return painted
