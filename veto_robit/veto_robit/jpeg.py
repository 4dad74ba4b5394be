"""Pictures as JPEG, small enough for a headset's Wi-Fi."""

import importlib

import numpy as np
from numpy.typing import NDArray

from veto_common.errors import VetoError

QUALITY = 75
LONGEST_SIDE = 960


class JpegEncoder:
    """Loading OpenCV holds up every thread for a moment, so make this before the robot moves."""

    def __init__(self) -> None:
        try:
            self._cv2 = importlib.import_module("cv2")
        except ImportError:
            raise VetoError("a camera needs OpenCV: sudo apt install python3-opencv.") from None

    def encode(self, pixels: NDArray[np.uint8]) -> bytes:
        """Other threads run meanwhile. Raises ValueError for what is not a picture."""
        cv2 = self._cv2
        if pixels.dtype != np.uint8 or pixels.ndim < 2 or pixels.shape[2:] not in ((), (3,)):
            raise ValueError(f"{pixels.dtype} of shape {pixels.shape} is not BGR or grey")
        try:
            if max(pixels.shape) > LONGEST_SIDE:
                scale = LONGEST_SIDE / max(pixels.shape)
                pixels = cv2.resize(pixels, None, None, scale, scale, cv2.INTER_AREA)
            return bytes(cv2.imencode(".jpg", pixels, (cv2.IMWRITE_JPEG_QUALITY, QUALITY))[1])
        except cv2.error:
            raise ValueError(f"OpenCV refuses pixels of shape {pixels.shape}") from None
