"""Every line across the floor that could be an opening."""

from dataclasses import dataclass

import numpy as np
import shapely

from veto_common.geometry import Floats
from veto_mapping.maps.building import Mask
from veto_mapping.rooms.evidence import FLAT, FULL_FACE_M, MAX_WIDTH_M, Indices, reaches, weigh
from veto_mapping.rooms.jambs import Jambs
from veto_mapping.rooms.sight import Sight

MIN_DOOR_M = 0.5
DOOR_M = 1.3
"""The widest single door."""
PASSAGE_WALL_M = 1.2
MAX_MOUTH_M = 3.5
JAMB_M = 0.3
"""This near to its jamb a line may graze it."""
STRAIGHTEN_M = 0.45
FAN = 24


@dataclass(frozen=True, eq=False)
class Lines:
    owners: Indices
    """(N, 2) jambs; the second may be FLAT."""
    ends: Floats
    """(N, 2, 2)"""
    widths: Floats
    evidence: Floats
    strengths: Floats
    """How many times wider each could be and still be taken for an opening."""

    def only(self, which: Indices | Mask) -> "Lines":
        columns = (self.ends, self.widths, self.evidence, self.strengths)
        return Lines(self.owners[which], *(column[which] for column in columns))

    @property
    def along(self) -> Floats:
        across = self.ends[:, 1] - self.ends[:, 0]
        return np.asarray(across / np.hypot(*across.T)[:, None])


def propose(sight: Sight, jambs: Jambs) -> Lines:
    found = [find(sight, jambs) for find in (_mouths, _links, _extensions, _necks)]
    owners = np.vstack([pairs for pairs, _ in found])
    ends = np.stack((jambs.points[owners[:, 0]], np.vstack([far for _, far in found])), axis=1)
    widths = _widths(ends, sight.cell)
    evidence, widest = weigh(jambs, owners, ends[:, 1] - ends[:, 0])
    is_mouth = np.arange(len(ends)) < len(found[0][0])
    return Lines(owners, ends, widths, evidence, widest / widths).only(
        is_mouth | (widths <= widest)
    )


def straightened(sight: Sight, jambs: Jambs, lines: Lines) -> Lines:
    """Turned to follow their longest wall, where that ends them at about the same place."""
    ends, best = lines.ends.copy(), np.full(len(lines.ends), FULL_FACE_M / 2)
    for side in (0, 1):
        jamb, near, other = lines.owners[:, side], lines.ends[:, side], lines.ends[:, 1 - side]
        for face in (0, 1):
            headings, lengths = jambs.headings[jamb, face], jambs.faces[jamb, face]
            aim = near + headings * lines.widths[:, None]
            aimed = (jamb != FLAT) & (lengths > best) & (np.hypot(*(aim - other).T) < STRAIGHTEN_M)
            hit, far = sight.leave(near[aimed], headings[aimed], MAX_WIDTH_M)
            which = np.flatnonzero(aimed)[hit]
            close = np.hypot(*(far - other[which]).T) < STRAIGHTEN_M
            which = which[close]
            best[which] = lengths[which]
            ends[which, side], ends[which, 1 - side] = near[which], far[close]
    return Lines(lines.owners, ends, _widths(ends, sight.cell), lines.evidence, lines.strengths)


def _widths(ends: Floats, cell: float) -> Floats:
    """The ends are the centres of the last cells of the floor."""
    return np.asarray(np.hypot(*(ends[:, 1] - ends[:, 0]).T) + cell)


def _links(sight: Sight, jambs: Jambs) -> tuple[Indices, Floats]:
    """From each jamb to the others that it sees."""
    reach = reaches(jambs)
    low, high = jambs.points - reach[:, None], jambs.points + reach[:, None]
    tree = shapely.STRtree(np.asarray(shapely.points(jambs.points)))
    first, second = tree.query(shapely.box(*low.T, *high.T))
    once = (reach[first] > reach[second]) | ((reach[first] == reach[second]) & (first < second))
    pairs = np.column_stack((first[once], second[once]))
    across = jambs.points[pairs[:, 1]] - jambs.points[pairs[:, 0]]
    widths = np.hypot(*across.T)
    which = np.flatnonzero((widths > 0) & (widths <= weigh(jambs, pairs, across)[1]))
    for sign in (1, -1):
        middles, halves = jambs.points[pairs[which, 0]] + across[which] / 2, widths[which] / 2
        directions = sign * across[which] / widths[which, None]
        needed = np.maximum(halves - JAMB_M, halves / 2)
        which = which[sight.cast(middles, directions, needed) >= needed]
    return pairs[which], jambs.points[pairs[which, 1]]


def _extensions(sight: Sight, jambs: Jambs) -> tuple[Indices, Floats]:
    """From each jamb straight on, to whatever is in the way."""
    owners = np.concatenate((np.arange(len(jambs.points)), np.flatnonzero(~jambs.is_end)))
    headings = np.vstack((jambs.headings[:, 0], jambs.headings[~jambs.is_end, 1]))
    hit, far = sight.leave(jambs.points[owners], headings, reaches(jambs)[owners])
    return _to_walls(owners[hit]), far


def _mouths(sight: Sight, jambs: Jambs) -> tuple[Indices, Floats]:
    """From each corner squarely across the passage whose wall ends there."""
    long = (jambs.faces >= PASSAGE_WALL_M) & (jambs.faces[:, ::-1] >= JAMB_M)
    owners, faces = np.nonzero(long & (jambs.seen & ~jambs.is_end)[:, None])
    normals = jambs.headings[owners, faces, ::-1] * (-1, 1)
    normals *= np.copysign(1, np.sum(normals * jambs.headings[owners, 1 - faces], axis=1))[:, None]
    hit, far = sight.leave(jambs.points[owners], normals, MAX_MOUTH_M)
    return _to_walls(owners[hit]), far


def _necks(sight: Sight, jambs: Jambs) -> tuple[Indices, Floats]:
    """From each jamb to the nearest wall that faces it, for jambs too ragged to point the way."""
    angles = np.arange(FAN) * 2 * np.pi / FAN
    fan = np.column_stack((np.cos(angles), np.sin(angles)))
    seen = np.flatnonzero(jambs.seen)
    origins, directions = jambs.points[seen].repeat(FAN, axis=0), np.tile(fan, (len(seen), 1))
    lengths = sight.cast(origins, directions, DOOR_M, sight.skip).reshape(-1, FAN)
    shortest = (lengths < DOOR_M) & (lengths > sight.skip)
    for shift in (-2, -1, 1, 2):
        shortest &= lengths <= np.roll(lengths, shift, axis=1)
    rows, rays = np.nonzero(shortest)
    return _to_walls(seen[rows]), jambs.points[seen[rows]] + fan[rays] * lengths[shortest][:, None]


def _to_walls(owners: Indices) -> Indices:
    return np.column_stack((owners, np.full(len(owners), FLAT)))
