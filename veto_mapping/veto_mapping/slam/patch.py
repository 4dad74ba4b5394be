"""A few views laid together: more distinctive than one scan, and small enough not to drift."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from veto_common.geometry import Floats, Pose
from veto_mapping.matching.cloud import COLUMNS
from veto_mapping.matching.icp import Surfaces
from veto_mapping.matching.search import Pyramid
from veto_mapping.slam.view import View

SEARCH_CELL_M = 0.1
MAX_SEARCH_CELLS = 4_000_000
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
        return pyramid_of(self.surfaces.rows[:, :2], depth=4)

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
        """The largest share of (N, 2) points that one of the views shows to be empty space."""
        views = self.views[:: max(1, len(self.views) // 4)]
        return max(view.sees_through(pose.inverse().apply(points)) for view, pose in views)


def pyramid_of(points: Floats, depth: int) -> Pyramid:
    """For searching among at least one (N, 2) point."""
    low, high = points.min(axis=0) - 1, points.max(axis=0) + 1
    cell = max(SEARCH_CELL_M, float(np.sqrt(np.prod(high - low) / MAX_SEARCH_CELLS)))
    columns, rows = ((points - low) / cell).astype(np.intp).T
    width, height = ((high - low) / cell).astype(int) + 1
    occupied = np.zeros((height, width), dtype=bool)
    occupied[rows, columns] = True
    return Pyramid(occupied, cell, Pose(*low.tolist()), depth=depth)
