"""Whether an opening divides two rooms, given the parts of the floor on either side of it."""

import math
from dataclasses import dataclass, field

from veto_mapping.rooms.lines import DOOR_M
from veto_mapping.rooms.openings import Opening

MIN_ROOM_M2 = 2.0
MIN_ROOM_WIDTH_M = 0.8
CLOSET_M2 = 3.5
"""Anything smaller is a room only behind one narrow door."""
CLOSET_DOOR_M = 1.1
CORRIDOR_ELONGATION = 4.5
"""That of a rectangle four times as long as wide."""
CORRIDOR_DOOR_M = 1.5

ONE_WALL, WALL_AND_JAMB, TWO_WALLS = 0.9, 1.3, 1.8
"""Steps of evidence: a wall ends at the opening; there is a jamb opposite too; two walls end."""
SURE_STRENGTH = 2.0

# The next are in widths of the opening, or in their squares.
NOOK_AREA = 0.6
BAY_DEPTH = 0.85
PASSAGE_AREA = 2.0
SPACE_AREA = 4.0
NARROWING = 1.6
SPLIT_ROOM_AREA = 12.0


@dataclass
class Part:
    area: float
    width: float
    """Of the largest disc that fits."""
    moment: float
    """The integral of the squared distance to the walls."""
    openings: set[int] = field(default_factory=set)

    @property
    def mean_width(self) -> float:
        """Of the endless strip with the same moment for its area."""
        return math.sqrt(12 * self.moment / self.area)

    @property
    def is_corridor(self) -> bool:
        return self.area > CORRIDOR_ELONGATION * self.mean_width**2

    @property
    def is_room(self) -> bool:
        return self.area >= MIN_ROOM_M2 and self.width >= MIN_ROOM_WIDTH_M


def is_promising(opening: Opening) -> bool:
    """False where its shape alone all but rules it out."""
    return opening.is_gap or any(
        side.widens and (side.opens_out or opening.evidence >= WALL_AND_JAMB)
        for side in opening.sides
    )


def divides(opening: Opening, left: Part, right: Part, shared: list[Opening]) -> bool:
    """`shared` are all the openings between the two parts."""
    small, large = sorted((left, right), key=lambda part: part.area)
    total = sum(other.width for other in shared)
    if small.area < NOOK_AREA * max(opening.width**2, total**2 / 3):
        return False
    if small.area < CLOSET_M2:
        alone = len(small.openings) == 1
        return alone and opening.width <= CLOSET_DOOR_M and opening.evidence >= ONE_WALL
    if small.area > total**2 and any(_is_sure(other) for other in shared if other is not opening):
        return True
    if opening.is_gap:
        return _gap_divides(opening, small, large)
    if opening.sides[0].widens:
        return _mouth_divides(opening, 1, right, left)
    return opening.sides[1].widens and _mouth_divides(opening, 0, left, right)


def _is_sure(opening: Opening) -> bool:
    return opening.is_gap and opening.strength > SURE_STRENGTH and opening.evidence >= ONE_WALL


def _gap_divides(opening: Opening, small: Part, large: Part) -> bool:
    width, square = opening.width, opening.width**2
    if opening.evidence < ONE_WALL:
        return small.width > NARROWING * width
    if opening.evidence >= TWO_WALLS:
        return True
    if small.is_corridor and large.is_corridor:
        return width <= max(CORRIDOR_DOOR_M, 0.55 * min(small.width, large.width))
    if opening.evidence >= WALL_AND_JAMB or large.is_corridor:
        return True
    # Otherwise it may be a shelf or a screen that stands out into one room.
    return small.area >= SPACE_AREA * square or small.area + large.area >= SPLIT_ROOM_AREA * square


def _mouth_divides(opening: Opening, inner: int, narrow: Part, wide: Part) -> bool:
    """The floor does not widen on side `inner`, where `narrow` lies."""
    square, dead_end = opening.width**2, len(narrow.openings) == 1
    if opening.width <= DOOR_M and narrow.width > NARROWING * opening.width:
        return True
    if opening.sides[inner].depth < BAY_DEPTH or narrow.area < BAY_DEPTH * square:
        return False
    long = narrow.area > PASSAGE_AREA * square
    if not narrow.is_corridor:
        walled = opening.evidence >= WALL_AND_JAMB and opening.strength >= 1
        if (walled and (dead_end or long)) or (dead_end and wide.is_corridor):
            return True
    return long and opening.sides[1 - inner].opens_out and wide.area > SPACE_AREA * square
