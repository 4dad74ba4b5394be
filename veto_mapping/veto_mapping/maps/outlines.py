"""A map's walls as plain outlines, for pictures of it."""

import cv2
import numpy as np

from veto_common.geometry import Floats
from veto_mapping.maps.building import Grid
from veto_mapping.maps.raster import as_image


def outlines(grid: Grid, most_corners: int) -> list[Floats]:
    """Closed rings of (N, 2) map points. Past the limit, the shortest are left out."""
    contours, _ = cv2.findContours(as_image(grid.occupied), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    rings = []
    for contour in sorted(contours, key=lambda contour: -cv2.arcLength(contour, True)):
        ring = np.asarray(cv2.approxPolyDP(contour, 1.0, True), dtype=np.float64).reshape(-1, 2)
        if (most_corners := most_corners - len(ring)) < 0:
            break
        if len(ring) > 1:
            rings.append(grid.to_world(ring))
    return rings
