"""A grid as the YAML file and the image that Nav2 and map_server read."""

import json
import re

import numpy as np

from veto_mapping.maps.building import Grid
from veto_mapping.maps.nav2 import FORMAT_KEY, FORMAT_VERSION, SAVED_UNKNOWN_GREY

SAVED_FREE_GREY = 254


def nav2_image(grid: Grid) -> bytes:
    grey = np.full(grid.cells.shape, SAVED_UNKNOWN_GREY, dtype=np.uint8)
    grey[grid.free], grey[grid.occupied] = SAVED_FREE_GREY, 0
    height, width = grid.cells.shape
    return f"P5\n{width} {height}\n255\n".encode() + grey[::-1].tobytes()


def nav2_yaml(grid: Grid, image: str) -> str:
    if not re.fullmatch(r"[\w.]+", image):
        image = json.dumps(image, ensure_ascii=False)
    return (
        f"image: {image}\n"
        "mode: trinary\n"
        f"resolution: {_decimal(grid.resolution)}\n"
        f"origin: [{', '.join(map(_decimal, grid.origin))}]\n"
        "negate: 0\n"
        "occupied_thresh: 0.65\n"
        # With the usual 0.25, unknown cells would load as free.
        "free_thresh: 0.196\n"
        f"{FORMAT_KEY}: {FORMAT_VERSION}\n"
    )


def _decimal(value: float) -> str:
    """YAML 1.1 takes 1e-05 for text."""
    return np.format_float_positional(float(value), precision=9, trim="0")
