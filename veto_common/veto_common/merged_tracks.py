"""What all robots see moving, as one list, and which of it are people. Time is an argument."""

import itertools
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from veto_common.geometry import Floats

COLUMNS = 5
"""A track is x and y in the map, vx and vy, and its radius."""
LIFE_S = 1.0
"""A robot that has sent no tracks for this long has its old ones withdrawn."""
SAME_THING_M = 0.5
"""Two robots see opposite sides of a person, and neither knows its own place exactly."""
ROBOT_MARGIN_M = 0.15
MAX_TRACKS = 200
LIMITS = np.array([1e7, 1e7, 100.0, 100.0, 10.0])
FADE_S = 3.0
"""A person whom nobody sees is remembered for this long."""
STEP_M, FASTEST = 0.6, 1.0
"""Someone is known again within this distance, and further by this speed while unseen."""
HEADING_FROM = 0.25
"""In m/s. Below it, a direction is mostly noise."""
CAMERA_SUFFIX = "/camera"
"""After a robot's name, for the people that its camera has recognised."""

Disc = tuple[float, float, float]
"""x, y and radius."""


class Person(NamedTuple):
    number: int
    """It stays while any robot follows them, and when another takes over."""
    x: float
    y: float
    vx: float
    vy: float
    heading: float
    """The way that they last walked."""
    seen_at: float


class Movers(NamedTuple):
    things: Floats
    """A row for each that is no person."""
    people: list[Person]


class MergedTracks:
    def __init__(self) -> None:
        self._by_robot: dict[str, tuple[float, Floats]] = {}
        """Each row has a further column, which is 1 for a person."""
        self._people: list[Person] = []
        self._numbers = itertools.count(1)

    def hear(self, tracks: Any, now: float) -> None:
        """Takes a Tracks message. Whatever cannot be a track is left out."""
        values = tracks.rows
        count = 0 if len(values) % COLUMNS else min(len(values) // COLUMNS, MAX_TRACKS)
        rows = np.zeros((count, COLUMNS + 1))
        rows[:, :COLUMNS] = np.reshape(values[: count * COLUMNS], (count, COLUMNS))
        ids = tracks.ids[:count]
        rows[: len(ids), COLUMNS] = np.isin(ids, tracks.people[:MAX_TRACKS])
        # NaN fails every comparison.
        is_sound = (np.abs(rows[:, :COLUMNS]) <= LIMITS).all(axis=1) & (rows[:, 4] >= 0)
        self._by_robot[tracks.robot] = now, rows[is_sound]

    def current(self, robots: Sequence[Disc], now: float) -> Movers:
        """Each once, and none for the lab's own `robots`, which are drawn anyway."""
        self._by_robot = {
            robot: (heard_at, rows)
            for robot, (heard_at, rows) in self._by_robot.items()
            if len(rows) and now - heard_at < LIFE_S
        }
        discs = np.array(robots, dtype=float).reshape(-1, 3)
        kept = np.empty((0, COLUMNS + 1))
        # A fixed order keeps a marker from hopping between two robots' views of it.
        for _, (_, rows) in sorted(self._by_robot.items()):
            rows = rows[~(_distances(rows, discs) < discs[:, 2] + ROBOT_MARGIN_M).any(axis=1)]
            is_same = _distances(rows, kept) < SAME_THING_M
            # One sensor that can tell is enough.
            kept[is_same[rows[:, COLUMNS] > 0].any(axis=0), COLUMNS] = 1
            kept = np.concatenate([kept, rows[~is_same.any(axis=1)]])[:MAX_TRACKS]
        is_person = kept[:, COLUMNS] > 0
        self._follow(kept[is_person], now)
        return Movers(kept[~is_person, :COLUMNS], self._people)

    def _follow(self, rows: Floats, now: float) -> None:
        known = [person for person in self._people if now - person.seen_at < FADE_S]
        places = np.array([person[1:3] for person in known]).reshape(-1, 2)
        apart = _distances(rows, places)
        apart[apart > [STEP_M + FASTEST * (now - person.seen_at) for person in known]] = np.inf
        matches: dict[int, Person] = {}
        while apart.size and apart.min() < np.inf:
            row, column = divmod(int(apart.argmin()), len(known))
            matches[row], apart[row], apart[:, column] = known[column], np.inf, np.inf
        seen = []
        for row, (x, y, vx, vy) in enumerate(rows[:, :4].tolist()):
            before = matches.get(row)
            is_standing = math.hypot(vx, vy) < HEADING_FROM
            heading = before.heading if before and is_standing else math.atan2(vy, vx)
            number = before.number if before else next(self._numbers)
            seen.append(Person(number, x, y, vx, vy, heading, now))
        unseen = [each._replace(vx=0.0, vy=0.0) for each in known if each not in matches.values()]
        self._people = [*seen, *unseen][:MAX_TRACKS]


def _distances(these: Floats, those: Floats) -> Floats:
    apart: Floats = np.hypot(these[:, :1] - those[:, 0], these[:, 1:2] - those[:, 1])
    return apart
