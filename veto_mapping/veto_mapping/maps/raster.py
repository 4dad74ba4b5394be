"""Typed OpenCV operations on masks. Points and lengths are in cells."""

import cv2
import numpy as np
from numpy.typing import NDArray

from veto_common.geometry import Floats
from veto_mapping.maps.building import Mask

Labels = NDArray[np.int32]
Field = NDArray[np.float32]

SUBCELL_BITS = 4


def as_image(mask: Mask) -> NDArray[np.uint8]:
    return np.ascontiguousarray(mask).view(np.uint8)


def cells_of(mask: Mask) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Rows and columns as np.nonzero gives them, several times sooner."""
    rows, columns = np.divmod(np.flatnonzero(mask), mask.shape[1])
    return rows, columns


def distance_to(mask: Mask) -> Field:
    """From each cell's centre to the nearest centre in `mask`."""
    distances = cv2.distanceTransform(as_image(~mask), cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
    return np.asarray(np.minimum(distances, sum(mask.shape)), dtype=np.float32)


def grown(mask: Mask, radius: float) -> Mask:
    """Every cell within `radius` of `mask`."""
    reach = int(radius + 1e-6)
    if reach > 8:
        return distance_to(mask) <= radius + 1e-6
    offsets = np.arange(-reach, reach + 1)
    disc = np.hypot(offsets[:, None], offsets) <= radius + 1e-6
    return np.asarray(cv2.dilate(as_image(mask), as_image(disc))) > 0


def regions(mask: Mask, diagonal: bool = False) -> tuple[Labels, Labels]:
    """Labels from 1 for the connected parts of `mask`, and the area of each; label 0 has 0."""
    _, labels, stats, _ = cv2.connectedComponentsWithStats(
        as_image(mask), connectivity=8 if diagonal else 4
    )
    areas = np.array(stats[:, cv2.CC_STAT_AREA], dtype=np.int32)
    areas[0] = 0
    return np.asarray(labels, dtype=np.int32), areas


def on_border(labels: Labels) -> Labels:
    """The labels, other than 0, that reach the edge of the image."""
    found = np.unique(np.concatenate((labels[0], labels[-1], labels[:, 0], labels[:, -1])))
    return np.asarray(found[found > 0], dtype=np.int32)


def draw(mask: Mask, points: Floats) -> None:
    """Set the cells of a line (two points) or of a filled polygon."""
    fixed = np.rint(np.clip(points, -1e6, 1e6) * 2**SUBCELL_BITS).astype(np.int32)
    if len(points) > 2:
        cv2.fillPoly(mask.view(np.uint8), [fixed], (1,), cv2.LINE_8, SUBCELL_BITS)
    else:
        # Four-connected, so that no ray slips between two diagonal cells.
        cv2.polylines(mask.view(np.uint8), [fixed], False, (1,), 1, cv2.LINE_4, SUBCELL_BITS)
