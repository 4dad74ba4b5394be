"""Decor for a map that keeps growing: rooms keep their names, and what stands stays put."""

import contextlib
import math
import os
import pickle
import subprocess
import sys
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace

import numpy as np
import shapely
from shapely import Polygon

from veto_common.geometry import Floats
from veto_common.places import Place
from veto_mapping.level import decor, doors, interior, outlines
from veto_mapping.level.decor import Decor
from veto_mapping.level.live import smoothing
from veto_mapping.level.live.lattice import as_map, clutter_cells, wall_cells
from veto_mapping.level.outlines import tight_ways
from veto_mapping.level.plan import Plan
from veto_mapping.level.surfaces import STONE
from veto_mapping.maps import raster
from veto_mapping.maps.building import UNKNOWN, Fixture, Grid
from veto_mapping.maps.corrections import NO_CORRECTIONS, Corrections
from veto_mapping.maps.raster import Labels
from veto_mapping.rooms.layout import Layout, Room, find_layout
from veto_mapping.rooms.redrawn import redrawn

MAX_FRONTIER = 0.35
"""A space with more of its outline unexplored is not yet known to be a room."""
SAME_ROOM_SHARE = 0.3
REGRADE_FACTOR = 1.6
"""A room's kind and floor are decided again once its area has changed this much."""
FLOOR_REACH = 4
SAME_FLOOR_M2 = 0.4
SAME_DOOR_M = 0.08
LABEL_DRIFT_M = 1.5
LAMP_GAP_M = 0.75 * interior.LAMP_SPACING_M
MAX_DRIFT = math.radians(3)
MEMORY_ROUNDS = 3
"""A door frame outlasts this many layouts that miss it, and a room's kind as many that differ."""


@dataclass
class _Known:
    """A room as it was when last decided."""

    room: Room
    finish: int
    label: Place | None = None
    floor: Polygon | None = None
    dissent: int = 0
    """How many layouts in a row have called it another kind."""

    def is_outgrown(self, room: Room) -> bool:
        growth = abs(math.log(room.area / self.room.area))
        return growth > math.log(REGRADE_FACTOR) or self.dissent > MEMORY_ROUNDS


class Decorator:
    def __init__(self, places: Sequence[Place]) -> None:
        self._places = places
        self._decor = Decor()
        self._rooms: dict[int, _Known] = {}
        self._painted: tuple[Labels, Grid] | None = None
        """The lasting number of each cell's room, in the last round."""
        self._count = 0
        self._door_misses: dict[Fixture, int] = {}

    def decorate(self, kinds: Grid, corrections: Corrections = NO_CORRECTIONS) -> Decor:
        """`kinds` is what `sort_cells` gives."""
        known = kinds.cells != UNKNOWN
        if not known.any():
            self._decor = Decor(self._decor.direction)
            return self._decor
        kinds = kinds.around(known, 1.0)
        grid = as_map(kinds)
        plan = self._plan(kinds)
        layout = redrawn(find_layout(grid), grid, corrections.zones)
        inside = interior.survey(plan, layout, grid)
        numbers = self._recognise(layout, inside)
        floors = interior.room_floors(inside, FLOOR_REACH)
        names = decor.goal_names(layout, grid, (*self._places, *corrections.names))
        for found, number in numbers.items():
            room = layout.rooms[found - 1]
            self._update_room(number, room, floors.get(found), names.get(found))
        rooms = [self._rooms[number] for number in sorted(numbers.values())]
        doorways = tuple(way for way in layout.doorways if numbers.keys() & set(way.rooms))
        self._decor = Decor(
            plan.direction,
            [(known.finish, known.floor) for known in rooms if known.floor],
            self._lamps(inside, interior.lamps(inside, layout, plan.direction)),
            self._doors(doors.fit_doors(plan, replace(layout, doorways=doorways), [])),
            [known.label for known in rooms if known.label],
        )
        return self._decor

    def _plan(self, kinds: Grid) -> Plan:
        grid, walls = as_map(kinds), wall_cells(kinds)
        direction = outlines.main_direction(walls, 2.5)
        before = self._decor.direction
        drift = math.remainder(direction - before, math.pi / 2)
        return Plan(
            grid,
            before if abs(drift) < MAX_DRIFT else before + drift,
            outlines.trace(walls, lambda ring: outlines.simplify(smoothing.smooth(ring), 0.2)),
            outlines.trace(clutter_cells(kinds), lambda ring: ring),
            tight_ways(grid),
        )

    def _recognise(self, layout: Layout, inside: interior.Interior) -> dict[int, int]:
        """From the layout's numbers to lasting ones, by how much floor they share."""
        labels = inside.rooms
        before = np.zeros_like(labels)
        if self._painted:
            before = interior.resampled(*self._painted, inside.grid)
        both = (labels > 0) & (before > 0)
        pairs, shared = np.unique(
            labels[both].astype(np.int64) << 32 | before[both], return_counts=True
        )
        areas, old_areas = np.bincount(labels.ravel()), np.bincount(before.ravel())
        numbers: dict[int, int] = {}
        for index in np.argsort(-shared, kind="stable"):
            found, number = divmod(int(pairs[index]), 1 << 32)
            is_same = shared[index] >= SAME_ROOM_SHARE * min(areas[found], old_areas[number])
            if is_same and found not in numbers and number not in numbers.values():
                numbers[found] = number
        unexplored = (inside.grid.cells == UNKNOWN) & ~inside.open
        unexplored = raster.grown(~raster.grown(~unexplored, 1.5), 1.5)
        for found, window in interior.windows(labels):
            if found not in numbers:
                own = labels[window] == found
                rim = raster.grown(own, 1) & ~own
                if (rim & unexplored[window]).sum() <= MAX_FRONTIER * rim.sum():
                    self._count += 1
                    numbers[found] = self._count
        lasting = np.zeros(len(layout.rooms) + 1, dtype=np.int32)
        lasting[list(numbers)] = list(numbers.values())
        # A room that this layout joins to its neighbour keeps its cells, to be known again by them.
        is_missed = (before > 0) & ~np.isin(before, list(numbers.values())) & inside.open
        self._painted = (np.where(is_missed, before, lasting[labels]), inside.grid)
        alive = set(np.unique(self._painted[0]).tolist())
        self._rooms = {number: known for number, known in self._rooms.items() if number in alive}
        return numbers

    def _update_room(
        self, number: int, room: Room, floor: Polygon | None, name: str | None
    ) -> None:
        known = self._rooms.get(number)
        if known:
            known.dissent = known.dissent + 1 if room.kind != known.room.kind else 0
        if known is None or known.is_outgrown(room):
            known = self._rooms[number] = _Known(room, decor.finish_of(room, number))
        spot = room.centre
        if known.label and math.dist(spot, (known.label.x, known.label.y)) < LABEL_DRIFT_M:
            spot = (known.label.x, known.label.y)
        known.label = decor.label_of(Room(number, spot, room.area, known.room.kind), number, name)
        if floor and known.finish != STONE:
            parts = outlines.polygons_in([shapely.make_valid(floor, method="structure")])
            floor = max(parts, key=lambda part: part.area, default=None)
            if not floor or not known.floor or _differ(floor, known.floor):
                known.floor = floor
        elif known.floor and not known.floor.contains(shapely.Point(room.centre)):
            known.floor = None

    def _lamps(self, inside: interior.Interior, offered: Floats) -> Floats:
        """The old lamps that still hang clear of walls, and new ones where those leave it dark."""
        old = self._decor.lamps
        room = raster.distance_to(~inside.open) * inside.grid.resolution
        columns, rows = np.rint(inside.grid.to_cells(old[:, :2])).astype(int).T
        clearance = room[rows.clip(0, len(room) - 1), columns.clip(0, room.shape[1] - 1)]
        old = old[clearance >= 0.8 * interior.LAMP_ROOM_M]
        tree = shapely.STRtree(np.asarray(shapely.points(old[:, :2])))
        spots = np.asarray(shapely.points(offered[:, :2]))
        lit = tree.query(spots, predicate="dwithin", distance=LAMP_GAP_M)[0]
        return np.vstack((old, np.delete(offered, lit, axis=0)))

    def _doors(self, found: list[Fixture]) -> list[Fixture]:
        misses = self._door_misses
        for index, door in enumerate(found):
            near = (old for old in misses if old.pose.distance_to(door.pose) < SAME_DOOR_M)
            found[index] = next((o for o in near if abs(o.width - door.width) < SAME_DOOR_M), door)
        missed = doors.apart(found, [door for door in misses if misses[door] < MEMORY_ROUNDS])
        self._door_misses = dict.fromkeys(found, 0) | {door: misses[door] + 1 for door in missed}
        return list(self._door_misses)


def _differ(first: Polygon, second: Polygon) -> bool:
    """By more than slivers along their edges."""
    return bool(first.symmetric_difference(second).buffer(-0.05).area > SAME_FLOOR_M2 / 2)


NICENESS = 10


class DecorProcess:
    """Runs a Decorator in a process of its own, so that finding rooms never delays a wall."""

    def __init__(self, places: Sequence[Place]) -> None:
        # The child ends when its input does, even if this process is killed.
        self._child = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            start_new_session=True,
        )
        self._messenger = ThreadPoolExecutor(1)
        self._messenger.submit(self._send, tuple(places))

    def decorate(self, kinds: Grid, corrections: Corrections = NO_CORRECTIONS) -> Future[Decor]:
        """The future fails with EOFError or OSError if the child has ended."""
        return self._messenger.submit(self._ask, kinds, corrections)

    def close(self) -> None:
        self._child.kill()
        self._messenger.shutdown()
        with contextlib.suppress(OSError), self._child:
            pass

    def _send(self, value: object) -> None:
        assert self._child.stdin
        pickle.dump(value, self._child.stdin)
        self._child.stdin.flush()

    def _ask(self, kinds: Grid, corrections: Corrections) -> Decor:
        assert self._child.stdout
        self._send((kinds, corrections))
        decor: Decor = pickle.load(self._child.stdout)
        return decor


def _serve() -> None:
    # Whatever a library prints must stay out of the answers.
    answers = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    os.nice(NICENESS)

    with contextlib.suppress(EOFError, BrokenPipeError), answers:
        decorator = Decorator(pickle.load(sys.stdin.buffer))
        while True:
            pickle.dump(decorator.decorate(*pickle.load(sys.stdin.buffer)), answers)
            answers.flush()


if __name__ == "__main__":
    _serve()
