"""Choosing, of all the lines that could be openings, the best that agree with each other."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import shapely

from veto_common.geometry import Floats
from veto_mapping.rooms.evidence import FLAT, Indices
from veto_mapping.rooms.floor import Floor
from veto_mapping.rooms.jambs import find_jambs
from veto_mapping.rooms.lines import DOOR_M, Lines, propose, straightened
from veto_mapping.rooms.sight import Sight
from veto_mapping.rooms.surroundings import Surroundings

MOUTH_MERIT = 0.7
PASSAGE_MERIT = 0.5
"""Of a line beyond which a passage goes on. One with a passage on both sides is no opening."""
TRIM_M = 0.35
APART_M = 0.45
CROSSING_M = 0.2
PARALLEL = 0.8
SAME_WAY = 0.5


class Side(NamedTuple):
    widens: bool
    depth: float
    """In widths of the opening."""
    opens_out: bool


@dataclass(frozen=True, eq=False)
class Opening:
    ends: Floats
    """(2, 2)"""
    width: float
    evidence: float
    strength: float
    sides: tuple[Side, Side]
    """Left and right."""

    @property
    def is_gap(self) -> bool:
        """Narrower than the floor on both sides. Otherwise it is the mouth of a passage or bay."""
        return self.sides[0].widens and self.sides[1].widens


def find_openings(floor: Floor) -> list[Opening]:
    """The best first."""
    jambs, sight = find_jambs(floor), Sight(floor)
    lines = propose(sight, jambs)
    wider = Surroundings(sight, lines).widens().sum(axis=1)
    lines, wider = lines.only(wider > 0), wider[wider > 0]
    goes_on = Surroundings(sight, lines).goes_on()
    in_passage = goes_on.any(axis=1)
    merit = lines.strengths * np.where(wider == 2, 1.0, MOUTH_MERIT)
    order = np.argsort(-merit * np.where(in_passage, PASSAGE_MERIT, 1.0), kind="stable")
    order = order[~goes_on[order].all(axis=1)]
    finishes = ~in_passage & (lines.strengths >= 1)
    order = order[_choose(lines.only(order), finishes[order].tolist())]
    lines = straightened(sight, jambs, lines.only(order))

    # A corridor does not widen where doors open off it.
    sight.close(lines.ends)
    around = Surroundings(sight, lines, np.arange(len(order)))
    widens = around.widens() & ~goes_on[order]
    shapes = (widens.tolist(), around.depths().tolist(), around.opens_out().tolist())
    sides = [tuple(map(Side, *shape)) for shape in zip(*shapes, strict=True)]
    numbers = np.column_stack((lines.widths, lines.evidence, lines.strengths)).tolist()
    return [
        Opening(ends, width, evidence, strength, (left, right))
        for ends, (width, evidence, strength), (left, right) in zip(
            lines.ends, numbers, sides, strict=True
        )
    ]


def _choose(lines: Lines, finishes: list[bool]) -> Indices:
    """Of lines in order of merit, those that agree with all the better ones. A line that
    `finishes` its walls leaves their jambs nothing to suggest but another door."""
    rivals = _rivals(lines)
    beaten = np.zeros(len(rivals), dtype=bool)
    taken: dict[int, list[tuple[float, float, bool]]] = {}
    chosen = []
    rows = zip(lines.owners.tolist(), lines.along.tolist(), lines.widths.tolist(), strict=True)
    for index, ((first, second), (x, y), width) in enumerate(rows):
        if beaten[index]:
            continue
        ways = [(first, x, y)] if second == FLAT else [(first, x, y), (second, -x, -y)]
        others = [[(x * u + y * v, done) for u, v, done in taken.get(j, ())] for j, x, y in ways]
        repeats = any(cosine > SAME_WAY for found in others for cosine, _ in found)
        spent = all(any(done and cosine > -PARALLEL for cosine, done in found) for found in others)
        if repeats or (spent and width > DOOR_M):
            continue
        chosen.append(index)
        beaten[rivals[index]] = True
        for jamb, u, v in ways:
            taken.setdefault(jamb, []).append((u, v, finishes[index]))
    return np.array(chosen, dtype=np.intp)


def _rivals(lines: Lines) -> list[Indices]:
    """For each line, the later ones that cross it or run close beside it."""
    if not len(lines.ends):
        return []
    along = lines.along
    trim = np.minimum(TRIM_M, 0.4 * lines.widths)[:, None] * along
    inner = np.stack((lines.ends[:, 0] + trim, lines.ends[:, 1] - trim), axis=1)
    cores = np.asarray(shapely.linestrings(inner))
    low, high = inner.min(axis=1) - APART_M, inner.max(axis=1) + APART_M
    first, second = shapely.STRtree(cores).query(shapely.box(*low.T, *high.T))
    first, second = first[first < second], second[first < second]
    parallel = np.abs(np.sum(along[first] * along[second], axis=1)) > PARALLEL
    clash = shapely.distance(cores[first], cores[second]) <= np.where(parallel, APART_M, CROSSING_M)
    return np.split(second[clash], np.searchsorted(first[clash], np.arange(1, len(cores))))
