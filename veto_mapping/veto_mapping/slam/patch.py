"""A few views laid together: more distinctive than one scan, and small enough not to drift."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from veto_common.geometry import Floats, Pose
from veto_mapping.maps import raster
from veto_mapping.maps.building import Mask
from veto_mapping.matching.cloud import COLUMNS
from veto_mapping.matching.icp import Surfaces
from veto_mapping.matching.search import Pyramid
from veto_mapping.slam.view import View

SEARCH_CELL_M = 0.1
SEARCH_DEPTH = 4
MAX_SEARCH_CELLS = 4_000_000
LARGE_CELLS = 250_000
STRAY_M = 4.0
WITNESSES = 12
SAMPLE_M = 0.25
SAMPLE_RANGE_M = 25.0


class Patch:
    def __init__(self, views: Sequence[tuple[View, Pose]]) -> None:
        self.views = views
        self.surfaces = Surfaces((view.cloud, pose) for view, pose in views)

    @classmethod
    def seen_from(cls, origin: Pose, views: Sequence[tuple[View, Pose]]) -> "Patch":
        back = origin.inverse()
        return cls([(view, back.compose(pose)) for view, pose in views])

    @cached_property
    def pyramid(self) -> Pyramid:
        return pyramid_of(self.surfaces.rows[:, :2], SEARCH_CELL_M)

    def sample(self, most: int) -> Floats:
        """A cloud of at most `most` points, spread evenly over the surfaces near the origin."""
        rows = self.surfaces.rows[:, :COLUMNS]
        rows = rows[np.hypot(rows[:, 0], rows[:, 1]) < SAMPLE_RANGE_M]
        cells = np.floor(rows[:, :2] / SAMPLE_M).astype(np.int64)
        chosen = np.sort(np.unique(cells[:, 0] * 2**32 + cells[:, 1], return_index=True)[1])
        if len(chosen) > most:
            chosen = chosen[np.arange(most) * len(chosen) // most]
        return np.ascontiguousarray(rows[chosen])

    def sees_through(self, points: Floats) -> float:
        """The share of (N, 2) points that some view shows to be empty space."""
        views = self.views[:: max(1, len(self.views) // WITNESSES)]
        passed = [view.passes(pose.inverse().apply(points)) for view, pose in views]
        return float(np.any(passed, axis=0).mean()) if len(points) else 0.0


def pyramid_of(points: Floats, finest_cell: float, stands: Floats | None = None) -> Pyramid:
    """For searching among at least one (N, 2) point, anywhere or only near where robots stood."""
    low, high = points.min(axis=0) - 1, points.max(axis=0) + 1
    cell = max(finest_cell, float(np.sqrt(np.prod(high - low) / MAX_SEARCH_CELLS)))
    width, height = ((high - low) / cell).astype(int) + 1

    def marked(places: Floats) -> Mask:
        columns, rows = ((np.clip(places, low, high) - low) / cell).astype(np.intp).T
        mask = np.zeros((height, width), dtype=bool)
        mask[rows, columns] = True
        return mask

    allowed = None if stands is None else raster.grown(marked(stands), STRAY_M / cell)
    depth = SEARCH_DEPTH + (stands is not None and width * height > LARGE_CELLS)
    return Pyramid(marked(points), cell, Pose(*low.tolist()), allowed, depth)
