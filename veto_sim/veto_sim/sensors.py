"""A robot's laser, sonar and bumpers."""

import math

import numpy as np

from veto_common.geometry import Floats, wrap_angle
from veto_robit.driver import Bumpers
from veto_robit.model import RobotModel
from veto_sim.noise import Noise
from veto_sim.world import Hull

LASER_RANGE_M = 30.0
SONAR_RANGE_M = 5.0
SONAR_NEAREST_M = 0.1
SONAR_CONE = np.radians(np.linspace(-15, 15, 7))
BUMPER_TRAVEL_M = 0.004
BUMPER_ARC = math.radians(135)


class Sensors:
    def __init__(self, hull: Hull, model: RobotModel, noise: Noise, seed: int) -> None:
        self._hull = hull
        self._model = model
        self._noise = noise
        self._random = np.random.default_rng(seed)
        mounts = np.array(model.sonars, dtype=np.float64).reshape(-1, 4)
        self._sonar_rays = np.repeat(mounts, len(SONAR_CONE), axis=0)
        self._sonar_rays[:, 3] += np.tile(SONAR_CONE, len(mounts))

    def laser(self, angles: Floats) -> Floats:
        """Ranges at angles counter-clockwise from above, however it is mounted; +Inf is none."""
        if self._model.laser is None:
            raise ValueError(f"the model {self._model.id} has no laser")
        rays = np.empty((len(angles), 4))
        rays[:] = self._model.laser.mount
        rays[:, 3] += angles
        return self._blur(self._hull.cast(rays, LASER_RANGE_M), self._noise.laser_m, 0.0)

    def sonar(self) -> Floats:
        """The nearest echo in each transducer's cone; +Inf is none."""
        ranges = self._hull.cast(self._sonar_rays, SONAR_RANGE_M)
        nearest = ranges.reshape(-1, len(SONAR_CONE)).min(axis=1)
        return self._blur(nearest, self._noise.sonar_m, SONAR_NEAREST_M)

    def bumpers(self) -> Bumpers:
        bearings = self._hull.contact_bearings(BUMPER_TRAVEL_M)
        behind = [wrap_angle(math.pi - bearing) for bearing in bearings]
        model = self._model
        return Bumpers(
            _pressed(bearings, model.front_bumpers), _pressed(behind, model.rear_bumpers)
        )

    def _blur(self, ranges: Floats, deviation: float, nearest: float) -> Floats:
        blurred: Floats = np.maximum(
            ranges + self._random.normal(0, deviation, len(ranges)), nearest
        )
        return blurred


def _pressed(leftward_angles: list[float], count: int) -> tuple[bool, ...]:
    segments = {math.floor((0.5 - angle / BUMPER_ARC) * count) for angle in leftward_angles}
    return tuple(index in segments for index in range(count))
