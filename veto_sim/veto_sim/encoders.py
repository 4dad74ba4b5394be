"""Wheel odometry, which drifts."""

import math
import random

from veto_common.geometry import Pose
from veto_sim.noise import Noise


class Encoders:
    def __init__(self, noise: Noise, seed: int) -> None:
        self.pose = Pose()
        self.distance = self.turn = 0.0
        """All that the wheels have done, in metres and radians."""
        self._random = random.Random(seed)
        self._slip = noise.slip
        self._distance_scale = self._random.gauss(1.0, noise.distance_scale)
        self._turn_scale = self._random.gauss(1.0, noise.turn_scale)
        self._veer = self._random.gauss(0.0, noise.veer_rad_per_m)

    def count(self, distance: float, turn: float) -> None:
        gauss, slip = self._random.gauss, self._slip
        self.distance, self.turn = self.distance + distance, self.turn + turn
        self.pose = self.pose.advance(
            gauss(distance * self._distance_scale, slip * math.sqrt(abs(distance))),
            gauss(
                turn * self._turn_scale + distance * self._veer,
                slip * math.sqrt(abs(distance) + abs(turn)),
            ),
            1.0,
        )
