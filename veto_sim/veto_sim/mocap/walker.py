"""A scripted figure that strolls about. Lasers see it, and it walks into nothing."""

import contextlib
import math
import random

import numpy as np

from veto_common.errors import VetoError
from veto_common.geometry import Pose, clamp, wrap_angle
from veto_mapping.maps.roomsworld.plan import spots_around
from veto_robit.model import Footprint
from veto_sim.world import BlockedError, Hull, World

LEGS = Footprint(0.14, 0.14, 0.28, 0.14)
PERSONAL_SPACE_M = 0.9
SPEED, TURN_RATE, STRIDE_M = 0.7, 1.6, 1.0
ROAMS_M = 2.5
LOOKS = [(0.0, 0.0, 0.1, math.radians(degrees)) for degrees in range(-60, 61, 10)]

Parts = dict[str, tuple[Pose, float]]
"""Each one's place on the floor, and its height."""


class Walker:
    def __init__(self, world: World, home: Pose, seed: int) -> None:
        self._home = home
        self._hull = _stand_near(world, home)
        self._chance = random.Random(seed)
        self._heading = home.yaw
        self._speed = self._phase = self._seconds = 0.0
        self._dodge = 1.0

    def step(self, seconds: float) -> None:
        pose, self._seconds = self._hull.pose, self._seconds + seconds
        is_clear = self._hull.cast(np.array(LOOKS), PERSONAL_SPACE_M).min() > PERSONAL_SPACE_M
        if not is_clear:
            self._heading = pose.yaw + self._dodge * 0.6
        elif pose.distance_to(self._home) > ROAMS_M:
            self._heading = math.atan2(self._home.y - pose.y, self._home.x - pose.x)
        elif self._chance.random() < seconds / 3:
            self._heading += self._chance.uniform(-1.5, 1.5)
            self._dodge = self._chance.choice((-1.0, 1.0))
        self._speed += (SPEED * is_clear - self._speed) * min(1.0, seconds / 0.3)
        turn = clamp(2 * wrap_angle(self._heading - pose.yaw), -TURN_RATE, TURN_RATE) * seconds
        self._phase += (
            self._hull.sweep(self._speed * seconds, turn) * self._speed * seconds / STRIDE_M
        )

    @property
    def parts(self) -> Parts:
        pose, vigour = self._hull.pose, self._speed / SPEED
        swing, lift = (vigour * wave(math.tau * self._phase) for wave in (math.sin, math.cos))
        bob = 0.015 * abs(lift)
        parts = {
            "head": (pose.compose(Pose(0.1, 0.0, 0.4 * math.sin(0.7 * self._seconds))), 1.64 + bob),
            "pelvis": (pose, 0.95 + bob),
        }
        for name, side in (("left", 1), ("right", -1)):
            foot = pose.compose(Pose(side * swing * STRIDE_M / 4, side * 0.1))
            parts[f"{name}_foot"] = foot, 0.07 + 0.07 * max(0.0, side * lift)
            parts[f"{name}_hand"] = pose.compose(Pose(0.06 - side * swing * 0.17, side * 0.25)), 0.9
        return parts


def _stand_near(world: World, home: Pose) -> Hull:
    for x, y in spots_around(home.x, home.y, 2 * ROAMS_M):
        with contextlib.suppress(BlockedError):
            hull = Hull(world, LEGS, 1.75, Pose(x, y, home.yaw))
            if not hull.is_near_something(0.5):
                return hull
            hull.remove()
    raise VetoError(f"there is no room for a figure to walk near ({home.x:g}, {home.y:g}).")
