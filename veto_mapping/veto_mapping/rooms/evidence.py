"""How much the jambs at its ends say for a line being an opening in a wall."""

import numpy as np
from numpy.typing import NDArray

from veto_common.geometry import Floats
from veto_mapping.rooms.jambs import Jambs

Indices = NDArray[np.intp]

FLAT = -1
"""In place of a jamb, where a line meets the face of a wall. It adds no evidence."""
ANY_JAMB = 0.3
CORNER_IN_LINE = 0.5
END_BESIDE = 0.65
END_IN_LINE = 1.0
LONG_WALL = 0.3
LONG_WALL_M = 3.0
LONG_WALL_GAPS = 1.5
"""Furniture is seldom this long, in metres and in widths of the gap, so a wall that is adds
evidence."""
UNSEEN_SHARE = 0.3
FULL_FACE_M = 0.6
"""A shorter wall counts in proportion."""
IN_LINE_M = 0.2
IN_LINE_SLOPE = 0.12

EVIDENCE = (0.0, 0.3, 0.5, 1.0, 1.5, 2.0)
WIDEST_M = (0.0, 1.1, 1.4, 2.8, 4.5, 6.0)
"""The widest opening that so much evidence accounts for."""
MAX_STRETCH = 1.3
"""A gap no wider than the walls in line with it are long may be this much wider still."""
MAX_WIDTH_M = WIDEST_M[-1]


def weigh(jambs: Jambs, owners: Indices, across: Floats) -> tuple[Floats, Floats]:
    """For the lines `across` between (N, 2) jambs: the evidence, about 1 for each wall that ends,
    and the width that it accounts for."""
    here, wall_here = _evidence(jambs, owners[:, 0], across)
    there, wall_there = _evidence(jambs, owners[:, 1], -across)
    is_jamb = owners[:, 1] != FLAT
    evidence = here + there * is_jamb
    walls = wall_here + wall_there * is_jamb
    widest = np.interp(evidence, EVIDENCE, WIDEST_M)
    evidence += LONG_WALL * (walls >= np.maximum(LONG_WALL_M, LONG_WALL_GAPS * np.hypot(*across.T)))
    return evidence, np.clip(walls, widest, MAX_STRETCH * widest)


def reaches(jambs: Jambs) -> Floats:
    """About the widest opening from each jamb to one that is no better."""
    best = np.where(jambs.is_end, _end(jambs, END_IN_LINE), CORNER_IN_LINE)
    best *= np.where(jambs.seen, 1.0, UNSEEN_SHARE)
    return np.asarray(np.interp(2 * best, EVIDENCE, WIDEST_M))


def _end(jambs: Jambs, most: float) -> Floats:
    """A bin or a cabinet against a wall is as thick as it is long; a wall is not."""
    slender = np.clip((jambs.faces.max(axis=1) - jambs.thickness) / FULL_FACE_M, 0.0, 1.0)
    return np.asarray(ANY_JAMB + (most - ANY_JAMB) * slender)


def _evidence(jambs: Jambs, owners: Indices, across: Floats) -> tuple[Floats, Floats]:
    """What each jamb gives, and the length of its wall if that ends in line."""
    headings, is_end, seen = jambs.headings[owners], jambs.is_end[owners], jambs.seen[owners]
    x, y = across[:, :1], across[:, 1:]
    ahead = headings[..., 0] * x + headings[..., 1] * y
    aside = np.abs(headings[..., 0] * y - headings[..., 1] * x)
    in_line = (ahead > aside) & (aside <= IN_LINE_M + IN_LINE_SLOPE * ahead)
    wall = np.maximum(*(jambs.faces[owners] * in_line).T)
    corner = ANY_JAMB + (CORNER_IN_LINE - ANY_JAMB) * np.minimum(wall / FULL_FACE_M, 1.0)
    beside = ahead[:, 0] > -IN_LINE_M - IN_LINE_SLOPE * aside[:, 0]
    end = np.where(beside, _end(jambs, END_BESIDE)[owners], ANY_JAMB)
    end = np.where(in_line[:, 0], _end(jambs, END_IN_LINE)[owners], end)
    return np.where(is_end, end, corner) * np.where(seen, 1.0, UNSEEN_SHARE), wall * (is_end & seen)
