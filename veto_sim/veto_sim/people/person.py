"""One scripted person, who walks from spot to spot and pauses a moment at each."""

import math
import random
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from veto_common.geometry import Floats, Pose
from veto_robit.model import Footprint
from veto_sim.people.floor import Floor, distances_to
from veto_sim.world import BlockedError, Hull, World

# Which way a person steps next. They try a fan of headings, and take the most promising.

RADIUS_M = 0.2
ANGLES = np.linspace(-math.pi, math.pi, 24, endpoint=False)
HEADINGS = np.column_stack((np.cos(ANGLES), np.sin(ANGLES)))
LOOKS_M = np.array([0.15, 0.3, 0.5, 0.8, 1.2, 1.6])
NEXT_STEPS = 3
"""The first few looks must be free. The rest only make a person give way early."""
WALL_GAP_M, MIN_GAP_M, EASY_GAP_M = 0.04, 0.15, 0.6
"""From a person's outline: to a wall, and to a robot or a person at the least and by choice."""
CROWDING_COST, TURNING_COST = 3.0, 0.25


class Others(NamedTuple):
    """The robots and people nearby."""

    boxes: Floats
    velocities: Floats


def choose_heading(
    floor: Floor,
    position: Floats,
    facing: Floats,
    speed: float,
    way: NDArray[np.float32] | None,
    others: Others,
) -> Floats | None:
    """A unit vector along `way`, or away from the others where there is no way to follow.
    None means that it is best to stand."""
    points = position + HEADINGS[:, None] * LOOKS_M[:, None]
    next_steps = points[:, :NEXT_STEPS].reshape(-1, 2)
    room = floor.room_at(np.vstack((position, next_steps))) - RADIUS_M
    gap_now = _gaps(position[None], np.zeros(1), others)[0]
    gaps = _gaps(points, LOOKS_M / speed, others)
    # Whoever is too close already may still step anywhere that is no closer.
    is_free = (room[1:].reshape(-1, NEXT_STEPS) >= min(WALL_GAP_M, room[0])).all(axis=1)
    is_free &= (gaps[:, :NEXT_STEPS] >= min(MIN_GAP_M, gap_now)).all(axis=1)
    if way is None:
        gains = np.minimum(gaps[:, NEXT_STEPS - 1], 10.0) - min(gap_now, 10.0)
    else:
        costs = floor.cost_at(way, np.vstack((position, points[:, NEXT_STEPS - 1])))
        is_free &= np.isfinite(costs[1:])
        # Someone who has been crowded off the way takes any step back onto it.
        own = costs[0] if math.isfinite(costs[0]) else costs[1:].min(initial=1e9) + 1
        gains = own - costs[1:]
    crowding = np.square(np.maximum(1 - gaps / EASY_GAP_M, 0)).mean(axis=1)
    turning = 1 - HEADINGS @ facing
    is_useful = is_free & (gains > 0.01)
    if not is_useful.any():
        return None
    scores = gains / LOOKS_M[NEXT_STEPS - 1] - CROWDING_COST * crowding - TURNING_COST * turning
    return np.asarray(HEADINGS[np.where(is_useful, scores, -math.inf).argmax()])


def _gaps(points: Floats, seconds: Floats, others: Others) -> Floats:
    """Between a person who is at those points after those times, and the nearest of the others.
    Each of those may keep going, or stop where it is."""
    offsets = points[..., None, :] - others.boxes[:, :2]
    later = offsets - seconds[:, None, None] * others.velocities
    distances = np.minimum(distances_to(others.boxes, offsets), distances_to(others.boxes, later))
    return np.asarray(distances.min(axis=-1, initial=math.inf) - RADIUS_M)


OUTLINE = Footprint(RADIUS_M, RADIUS_M, 2 * RADIUS_M, RADIUS_M)
HEIGHT_M = 1.75
STRIDE_M, SWING_M = 1.4, 0.09
"""The legs stay within the outline."""
SPEEDS = (1.0, 1.5)
ACCELERATION = 4.0
ARRIVED_M = 0.7
PAUSES_S = (0.5, 3.0)
TIMEOUT_S, PROGRESS_M = 2.0, 0.3
"""Whoever gets no further than this in that time steps back, and then goes somewhere else."""
STEP_BACK_S = 2.0
MAKE_ROOM_M = 1.2
"""A pause ends when a robot or a person comes this near."""


class Destination(NamedTuple):
    spot: Floats
    way: NDArray[np.float32]
    """As `Floor.ways_to` gives it."""


class Person:
    def __init__(
        self,
        world: World,
        floor: Floor,
        destinations: Sequence[Destination],
        start: Floats,
        seed: str,
    ) -> None:
        self._origin, self._floor, self._destinations = world.origin, floor, destinations
        self._chance = random.Random(seed)
        self.position = start
        self.velocity = np.zeros(2)
        """In the grid's frame."""
        self.speed = self._chance.uniform(*SPEEDS)
        self._facing = np.array([1.0, 0.0])
        self._wanted = np.zeros(2)
        self.hull = Hull(world, OUTLINE, HEIGHT_M, self._pose_at(start))
        self._strides, self._walked = world.strides, 0.0
        self._strides[self.hull.row] = 0.0
        self._destination = destinations[0]
        self._pauses_until = self._steps_back_until = 0.0
        self._least_left, self._progress_at = math.inf, 0.0
        self._set_off(0.0)

    def decide(self, now: float, others: Others) -> None:
        distances = np.linalg.norm(others.boxes[:, :2] - self.position, axis=1)
        if distances.min(initial=math.inf) < MAKE_ROOM_M:
            self._pauses_until = min(self._pauses_until, now)
        if now < max(self._pauses_until, self._steps_back_until):
            self._progress_at = now
        else:
            self._review(now)
        heading = None
        if now >= self._pauses_until:
            way = None if now < self._steps_back_until else self._destination.way
            heading = choose_heading(
                self._floor, self.position, self._facing, self.speed, way, others
            )
        self._wanted = np.zeros(2) if heading is None else heading * self.speed

    def walk(self, seconds: float) -> None:
        change = self._wanted - self.velocity
        share = min(1.0, ACCELERATION * seconds / max(math.hypot(*change), 1e-9))
        self.velocity = self.velocity + change * share
        if (pace := math.hypot(*self.velocity)) < 1e-6:
            return
        self._facing = self.velocity / pace
        position = self.position + self.velocity * seconds
        try:
            self.hull.place(self._pose_at(position))
        except BlockedError:
            self.velocity = np.zeros(2)
        else:
            self.position = position
            self._walked += pace * seconds
            self._strides[self.hull.row] = SWING_M * math.sin(math.tau * self._walked / STRIDE_M)

    def _review(self, now: float) -> None:
        spot, way = self._destination
        left = self._floor.cost_at(way, self.position[None])[0]
        if math.dist(spot, self.position) < ARRIVED_M:
            self._pauses_until = now + self._chance.uniform(*PAUSES_S)
            self._set_off(now)
        elif left < self._least_left - PROGRESS_M:
            self._least_left, self._progress_at = left, now
        elif now - self._progress_at > TIMEOUT_S:
            self._steps_back_until = now + STEP_BACK_S
            self._set_off(now)

    def _set_off(self, now: float) -> None:
        others = [each for each in self._destinations if each is not self._destination]
        self._destination = self._chance.choice(others or self._destinations)
        self._least_left, self._progress_at = math.inf, now

    def _pose_at(self, position: Floats) -> Pose:
        yaw = math.atan2(self._facing[1], self._facing[0])
        return self._origin.compose(Pose(float(position[0]), float(position[1]), yaw))
