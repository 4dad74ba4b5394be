"""The size and shape of the parts of a floor, in measures that add up when two are joined."""

import math
from dataclasses import dataclass, field

import numpy as np

from veto_mapping.maps import raster
from veto_mapping.maps.raster import Field, Labels
from veto_mapping.rooms.floor import Floor

SAMPLE_M = 0.1
MIN_ROOM_M2 = 2.0
MIN_ROOM_WIDTH_M = 0.7
CORRIDOR_ELONGATION = 4.5
CORRIDOR_SPREAD = 0.33
"""Both are those of a rectangle about four times as long as wide."""
GLIMPSED = 0.5
VERGE = 0.3


@dataclass
class Part:
    area: float = 0.0
    width: float = 0.0
    """Of the largest disc that fits."""
    clearance_moment: float = 0.0
    """The integral of the squared distance to the walls."""
    first_moment: complex = 0j
    second_moment: float = 0.0
    """The integrals of position, and of its square."""
    outline: float = 0.0
    unseen: float = 0.0
    """The length of outline at which no wall was seen."""
    openings: set[int] = field(default_factory=set)

    @property
    def middle(self) -> complex:
        return self.first_moment / self.area

    @property
    def mean_width(self) -> float:
        """Of the endless strip that is as far from its walls."""
        return math.sqrt(12 * self.clearance_moment / self.area)

    @property
    def is_corridor(self) -> bool:
        """Narrow for its area, and also drawn out, which a cluttered room is not."""
        variance = self.second_moment / self.area - abs(self.middle) ** 2
        narrow = self.area > CORRIDOR_ELONGATION * self.mean_width**2
        return narrow and variance > CORRIDOR_SPREAD * self.area

    @property
    def is_room(self) -> bool:
        return self.area >= MIN_ROOM_M2 and min(self.width, self.mean_width) >= MIN_ROOM_WIDTH_M

    @property
    def is_glimpsed(self) -> bool:
        """Bounded more by the unknown than by walls."""
        return self.unseen > GLIMPSED * self.outline

    @property
    def is_verge(self) -> bool:
        """A strip between a wall and the unknown."""
        return self.is_corridor and self.unseen > VERGE * self.outline

    def absorb(self, other: "Part") -> None:
        self.area += other.area
        self.width = max(self.width, other.width)
        self.clearance_moment += other.clearance_moment
        self.first_moment += other.first_moment
        self.second_moment += other.second_moment
        self.outline += other.outline
        self.unseen += other.unseen
        self.openings ^= other.openings


def measure(floor: Floor, pieces: Labels, count: int, clearance: Field) -> list[Part]:
    """A part for each label below `count`. That of label 0 is empty."""
    stride = max(1, round(SAMPLE_M / floor.cell))
    step, sampled = stride * floor.cell, np.s_[::stride, ::stride]
    inside = pieces[sampled] > 0
    rows, columns = raster.cells_of(inside)
    owners = pieces[sampled][inside].astype(np.intp)
    distances = clearance[sampled][inside].astype(float) * floor.cell
    peaks = np.zeros(count)
    np.maximum.at(peaks, owners, distances)
    x, y, edge = columns * step, rows * step, distances <= step
    area, clearances, sum_x, sum_y, squares = (
        np.bincount(owners, weights, count) * step**2
        for weights in (None, distances**2, x, y, x**2 + y**2)
    )
    outline, unseen = (
        np.bincount(owners[which], minlength=count) * step
        for which in (edge, edge & ~floor.seen[sampled][inside])
    )
    measures = (area, 2 * peaks, clearances, sum_x + 1j * sum_y, squares, outline, unseen)
    return [Part(*row) for row in zip(*(column.tolist() for column in measures), strict=True)]
