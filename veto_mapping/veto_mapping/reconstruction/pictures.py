"""The pixels of an Image or a CompressedImage, whether rclpy or a bag's reader has made it."""

import io
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from veto_mapping.reconstruction.camera import LARGEST_SIDE, FrameError

DEPTHS = {"16uc1": "u2", "mono16": "u2", "32fc1": "f4"}
COLOURS = {
    "bgr8": (3, None),
    "8uc3": (3, None),
    "rgb8": (3, cv2.COLOR_RGB2BGR),
    "bgra8": (4, cv2.COLOR_BGRA2BGR),
    "rgba8": (4, cv2.COLOR_RGBA2BGR),
    **dict.fromkeys(("mono8", "8uc1"), (1, cv2.COLOR_GRAY2BGR)),
    # OpenCV names a pattern by its second row.
    "bayer_rggb8": (1, cv2.COLOR_BayerBG2BGR),
    "bayer_bggr8": (1, cv2.COLOR_BayerRG2BGR),
    "bayer_gbrg8": (1, cv2.COLOR_BayerGR2BGR),
    "bayer_grbg8": (1, cv2.COLOR_BayerGB2BGR),
}
PNG = b"\x89PNG"


def depth_in(message: Any) -> NDArray[Any]:
    if hasattr(message, "format"):
        if "32fc1" in message.format.lower():
            raise FrameError("compressed depth must be 16UC1; use the raw topic.")
        return decoded((data := bytes(message.data))[max(data.find(PNG), 0) :], is_depth=True)
    if (kind := DEPTHS.get(message.encoding.lower())) is None:
        raise FrameError(f"depth must be 16UC1 or 32FC1, not {message.encoding[:20]}.")
    rows = _rows(message, int(kind[1])).view("<>"[bool(message.is_bigendian)] + kind)
    return rows.astype(kind, copy=False)


def colour_in(message: Any) -> NDArray[Any]:
    """BGR."""
    if hasattr(message, "format"):
        return decoded(bytes(message.data), is_depth=False)
    if message.encoding.lower() not in COLOURS:
        raise FrameError(f"{message.encoding[:20]} is none of {', '.join(COLOURS)}.")
    channels, conversion = COLOURS[message.encoding.lower()]
    pixels = _rows(message, channels).reshape(message.height, message.width, channels)
    return pixels if conversion is None else cv2.cvtColor(pixels, conversion)


def decoded(data: bytes, is_depth: bool) -> NDArray[Any]:
    """Of a PNG or a JPEG. Its header is read first, since a small file may unpack to gigabytes."""
    try:
        with Image.open(io.BytesIO(data)) as header:
            is_small = max(header.size) <= LARGEST_SIDE
            header.verify()
    except Exception:
        raise FrameError("the picture is damaged, or no PNG or JPEG.") from None
    how = cv2.IMREAD_UNCHANGED if is_depth else cv2.IMREAD_COLOR | cv2.IMREAD_IGNORE_ORIENTATION
    if not is_small or (pixels := cv2.imdecode(np.frombuffer(data, np.uint8), how)) is None:
        raise FrameError(f"the picture is damaged, or over {LARGEST_SIDE} pixels a side.")
    return pixels


def _rows(message: Any, pixel_bytes: int) -> NDArray[np.uint8]:
    height, used, step = message.height, message.width * pixel_bytes, message.step
    if not 0 < used <= step or not 0 < height * step == len(message.data):
        raise FrameError("the picture's size does not match its data.")
    return np.ascontiguousarray(
        np.frombuffer(message.data, np.uint8).reshape(height, step)[:, :used]
    )
