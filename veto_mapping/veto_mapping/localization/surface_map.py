"""A map prepared for matching: the piece of surface that is nearest to any point."""

import cv2
import numpy as np
from numpy.typing import NDArray

from veto_common.geometry import Floats
from veto_mapping.maps import raster
from veto_mapping.maps.building import Grid, Mask

FINEST_CELL_M = 0.025
MARGIN_M = 1.0
NEIGHBOURHOOD_M = 0.1
FLAT_RATIO = 0.3
"""A surface is flat where its cells scatter across it by less than this share of along it."""


class SurfaceMap:
    """Points and directions are complex numbers, x + iy, in the map."""

    def __init__(self, grid: Grid) -> None:
        """`grid` has at least one occupied cell."""
        grid = grid.around(grid.occupied, MARGIN_M).coarsened(FINEST_CELL_M)
        self.resolution = grid.resolution
        occupied, free = grid.occupied, grid.free
        surface = occupied & raster.grown(~occupied, 1)
        self._distance, nearest = cv2.distanceTransformWithLabels(
            raster.as_image(~surface), cv2.DIST_L2, 5, labelType=cv2.DIST_LABEL_PIXEL
        )
        # Labels count the surface cells from 1 in row order, as np.nonzero lists them.
        self._nearest = np.asarray(nearest, dtype=np.int32).ravel() - 1
        self._height, self._width = surface.shape
        turn = np.exp(1j * grid.origin.yaw)
        self._corner = complex(grid.origin.x, grid.origin.y)
        self._to_cells = 1 / (turn * grid.resolution)

        rows, columns = np.nonzero(surface)
        reach = max(2, round(NEIGHBOURHOOD_M / grid.resolution))
        count, mean, spread, elongation = _moments(surface, rows, columns, reach)
        self.normals = 1j * np.exp(0.5j * np.angle(elongation)) * turn
        across, along = spread - np.abs(elongation), spread + np.abs(elongation)
        self.is_flat = (across < FLAT_RATIO * along) & (count >= 3)
        shift = self.is_flat * (mean * turn * self.normals.conj()).real * self.normals / turn
        self.points = self._corner + (columns + 0.5 + 1j * (rows + 0.5) + shift) / self._to_cells
        self.facing = _moments(free, rows, columns, 1)[1] * turn
        """Towards the free side; near zero for a thin wall that is free on both."""

    def nearest(self, points: NDArray[np.complex128]) -> NDArray[np.int32]:
        """Indices into `points`, `normals`, `is_flat` and `facing`."""
        return self._nearest[self._cells(points)]

    def distances(self, points: NDArray[np.complex128]) -> Floats:
        return np.asarray(self._distance.ravel()[self._cells(points)] * self.resolution)

    def _cells(self, points: NDArray[np.complex128]) -> NDArray[np.intp]:
        cells = (points - self._corner) * self._to_cells
        columns = np.minimum(np.maximum(cells.real, 0), self._width - 1).astype(np.intp)
        rows = np.minimum(np.maximum(cells.imag, 0), self._height - 1).astype(np.intp)
        return np.asarray(rows * self._width + columns)


def _moments(
    mask: Mask, rows: NDArray[np.intp], columns: NDArray[np.intp], reach: int
) -> tuple[Floats, NDArray[np.complex128], Floats, NDArray[np.complex128]]:
    """Of the offsets z to the cells of `mask` around each given cell: their count, their mean,
    and the means of |z|^2 and z^2 about it."""
    padded = np.pad(mask, reach)
    span = np.arange(2 * reach + 1)
    down, right = (steps.ravel() for steps in np.meshgrid(span, span))
    offsets = (right - reach) + 1j * (down - reach)
    sums = np.zeros((4, len(rows)), dtype=complex)
    for row, column, z in zip(down, right, offsets, strict=True):
        if abs(z) <= reach + 0.5:
            present = padded[rows + row, columns + column]
            sums += np.array([1, z, abs(z) ** 2, z * z])[:, None] * present
    count = sums[0].real
    mean, spread, elongation = sums[1:] / np.maximum(count, 1)
    return count, mean, spread.real - np.abs(mean) ** 2, elongation - mean**2
