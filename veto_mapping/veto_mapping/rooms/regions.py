"""Cutting the floor at its openings, and joining again the parts that are no rooms."""

from dataclasses import dataclass

import cv2
import numpy as np

from veto_mapping.maps import raster
from veto_mapping.maps.raster import Field, Labels
from veto_mapping.rooms.floor import Floor
from veto_mapping.rooms.judgement import divides, promise
from veto_mapping.rooms.lines import MIN_DOOR_M
from veto_mapping.rooms.openings import Opening
from veto_mapping.rooms.parts import Part, measure

MAX_ROOMS = 65_535


@dataclass(frozen=True, eq=False)
class Division:
    labels: Labels
    """From 1 for each room; 0 on the openings."""
    rooms: list[Part]
    openings: list[tuple[Opening, int, int]]
    """Those between two rooms, with their numbers."""
    clearance: Field
    """The distance to the nearest wall, in cells."""


def divide(floor: Floor, openings: list[Opening]) -> Division:
    ends = np.array([opening.ends for opening in openings]).reshape(-1, 2, 2)
    cut = floor.mask.copy()
    cv2.polylines(
        cut.view(np.uint8), list(np.rint(ends / floor.cell).astype(np.int32)), False, (0,)
    )
    count, found = cv2.connectedComponents(raster.as_image(cut), connectivity=4)
    pieces = np.asarray(found, dtype=np.int32)
    clearance = np.asarray(
        cv2.distanceTransform(raster.as_image(floor.mask), cv2.DIST_L2, 3), dtype=np.float32
    )

    along = ends[:, 1] - ends[:, 0]
    step = along[:, ::-1] * (-1, 1) / np.hypot(*along.T)[:, None] * 1.5 * floor.cell
    beside = ends.mean(axis=1)[:, None] + np.stack((step, -step), axis=1)
    graph = _Graph(measure(floor, pieces, count, clearance), openings)
    graph.connect(pieces[floor.cells(beside)].tolist())
    graph.simplify()

    kept = [n for n, part in enumerate(graph.parts) if _counts(part, openings)][:MAX_ROOMS]
    numbers = np.zeros(count, dtype=np.int32)
    numbers[kept] = np.arange(1, len(kept) + 1)
    between = [
        (openings[index], int(numbers[left]), int(numbers[right]))
        for index, (left, right) in graph.sides.items()
        if numbers[left] and numbers[right]
    ]
    labels = numbers[graph.owners()].take(pieces)
    return Division(labels, [graph.parts[number] for number in kept], between, clearance)


def _counts(part: Part, openings: list[Opening]) -> bool:
    """What the laser saw through a window or a crack is no room."""
    entered = any(openings[index].width >= MIN_DOOR_M for index in part.openings)
    return part.is_room and (entered or not (part.is_glimpsed or part.is_verge))


class _Graph:
    """The parts of the floor, joined by the openings that still stand."""

    def __init__(self, parts: list[Part], openings: list[Opening]) -> None:
        self.parts = parts
        self.sides: dict[int, tuple[int, int]] = {}
        self._openings = openings
        self._joined: list[tuple[int, int]] = []

    def connect(self, sides: list[list[int]]) -> None:
        for index, (left, right) in enumerate(sides):
            if left and right and left != right:
                self.sides[index] = (left, right)
                self.parts[left].openings.add(index)
                self.parts[right].openings.add(index)

    def simplify(self) -> None:
        """Weakest first, so that each opening is judged between parts that are nearly whole."""
        order = sorted(self.sides, key=lambda index: promise(self._openings[index]))
        for index in order:
            if not all(self.parts[side].is_room for side in self.sides.get(index, ())):
                self._join(index)
        # A dead end is judged against the whole of the corridor that it opens onto.
        order = sorted((index for index in order if index in self.sides), key=self._is_dead_end)
        before = None
        while before != len(self.sides):
            before = len(self.sides)
            for index in order:
                if index in self.sides and not self._divides(index):
                    self._join(index)

    def owners(self) -> list[int]:
        """For each part, the part that holds it now."""
        owners = list(range(len(self.parts)))
        for kept, gone in reversed(self._joined):
            owners[gone] = owners[kept]
        return owners

    def _is_dead_end(self, index: int) -> bool:
        return any(len(self.parts[side].openings) == 1 for side in self.sides[index])

    def _divides(self, index: int) -> bool:
        left, right = (self.parts[side] for side in self.sides[index])
        shared = [self._openings[other] for other in left.openings & right.openings]
        return divides(self._openings[index], left, right, shared)

    def _join(self, index: int) -> None:
        gone, kept = sorted(self.sides[index], key=lambda side: len(self.parts[side].openings))
        whole, part = self.parts[kept], self.parts[gone]
        for other in part.openings:
            left, right = self.sides[other]
            if other in whole.openings:
                del self.sides[other]
            else:
                self.sides[other] = (kept, right) if left == gone else (left, kept)
        whole.absorb(part)
        self.parts[gone] = Part()
        self._joined.append((kept, gone))
