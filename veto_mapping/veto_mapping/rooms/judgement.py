"""Whether an opening divides two rooms, given the parts of the floor on either side of it."""

from veto_mapping.rooms.lines import DOOR_M
from veto_mapping.rooms.openings import MOUTH_MERIT, Opening
from veto_mapping.rooms.parts import Part

USUAL_DOOR_M = 0.8
CLOSET_M2 = 3.5
"""Anything smaller is a room only behind one narrow door."""
CLOSET_DOOR_M = 1.1
CORRIDOR_DOOR_M = 1.5

ONE_WALL, WALL_AND_JAMB, TWO_WALLS = 0.9, 1.25, 1.8
"""Steps of evidence: a wall ends at the opening; there is a jamb opposite too; two walls end."""
SURE_STRENGTH = 2.0

# The next are in widths of the opening, or in their squares.
NOOK_AREA = 0.6
BAY_DEPTH = 0.85
FAR = 1.9
PASSAGE_AREA = 2.0
SPACE_AREA = 4.0
NARROWING = 1.8
SPLIT_ROOM_AREA = 12.0


def promise(opening: Opening) -> tuple[bool, float]:
    """The order of trust, by shape alone."""
    plausible = opening.is_gap or any(
        side.widens and (side.opens_out or opening.evidence >= WALL_AND_JAMB)
        for side in opening.sides
    )
    # Narrowness speaks for a door only down to a door's width; clutter leaves narrower gaps.
    door_like = min(opening.width / USUAL_DOOR_M, 1.0) ** 2
    return plausible, opening.strength * door_like * (1.0 if opening.is_gap else MOUTH_MERIT)


def divides(opening: Opening, left: Part, right: Part, shared: list[Opening]) -> bool:
    """`shared` are all the openings between the two parts."""
    small, large = sorted((left, right), key=lambda part: part.area)
    total = sum(other.width for other in shared)
    # An opening that is much of its outline leaves a nook, not a room.
    if small.area < NOOK_AREA * max(opening.width**2, total**2 / 3):
        return False
    if small.area < CLOSET_M2:
        alone = len(small.openings) == 1
        return alone and opening.width <= CLOSET_DOOR_M and opening.evidence >= ONE_WALL
    if small.area > total**2 and any(_is_sure(other) for other in shared if other is not opening):
        return True
    if _is_bay(opening, int(small is right), small, large):
        return True
    if opening.is_gap:
        return _gap_divides(opening, small, large)
    if opening.sides[0].widens:
        return _mouth_divides(opening, 1, right, left)
    return opening.sides[1].widens and _mouth_divides(opening, 0, left, right)


def _is_sure(opening: Opening) -> bool:
    return opening.is_gap and opening.strength > SURE_STRENGTH and opening.evidence >= ONE_WALL


def _is_walled(opening: Opening) -> bool:
    return opening.evidence >= WALL_AND_JAMB and opening.strength >= 1


def _is_bay(opening: Opening, inner: int, small: Part, large: Part) -> bool:
    """A room with one side open, such as a cubicle. The end of a corridor is none."""
    deep = opening.sides[inner].depth >= BAY_DEPTH and small.area >= BAY_DEPTH * opening.width**2
    dead_end = len(small.openings) == 1 and not small.is_corridor
    off_corridor = large.is_corridor and opening.sides[1 - inner].depth < FAR
    return dead_end and deep and (_is_walled(opening) or off_corridor)


def _gap_divides(opening: Opening, small: Part, large: Part) -> bool:
    width, square = opening.width, opening.width**2
    if opening.strength < 1:
        return False
    if opening.evidence < ONE_WALL:
        return small.width > NARROWING * width
    if opening.evidence >= TWO_WALLS:
        return True
    if small.is_corridor and large.is_corridor and max(s.depth for s in opening.sides) >= FAR:
        return width <= max(CORRIDOR_DOOR_M, min(small.width, large.width) / NARROWING)
    if opening.evidence >= WALL_AND_JAMB or large.is_corridor:
        return True
    # Otherwise it may be a shelf or a screen that stands out into one room.
    return small.area >= SPACE_AREA * square or small.area + large.area >= SPLIT_ROOM_AREA * square


def _mouth_divides(opening: Opening, inner: int, narrow: Part, wide: Part) -> bool:
    """The floor does not widen on side `inner`, where `narrow` lies."""
    square = opening.width**2
    if opening.width <= DOOR_M and narrow.width > NARROWING * opening.width:
        return True
    if opening.sides[inner].depth < BAY_DEPTH or narrow.area < PASSAGE_AREA * square:
        return False
    return opening.sides[1 - inner].opens_out and wide.area > SPACE_AREA * square
