"""Distance readings in a robot's base_link frame."""

from dataclasses import dataclass

import numpy as np

from veto_common.geometry import Floats

SONAR_COLUMNS = 5
"""Sonar readings are rows of x, y, z, yaw and range; +Inf is no echo."""


@dataclass(frozen=True)
class Fan:
    """A laser scan flattened into base_link. Ranges: +Inf is no return, NaN is invalid."""

    x: float
    y: float
    z: float
    first_angle: float
    step: float
    ranges: Floats

    @property
    def angles(self) -> Floats:
        return self.first_angle + self.step * np.arange(len(self.ranges), dtype=np.float64)

    def hits(self, within: float = np.inf) -> Floats:
        """The (N, 2) end points of the beams that hit something nearer than `within`."""
        hit = self.ranges < within
        ranges, angles = self.ranges[hit], self.angles[hit]
        return np.column_stack((self.x + ranges * np.cos(angles), self.y + ranges * np.sin(angles)))


def sonar_hits(sonar: Floats, within: float = np.inf) -> Floats:
    """The (N, 3) end points of the sonar rows with an echo nearer than `within`."""
    x, y, z, yaw, ranges = sonar[sonar[:, 4] < within].T
    return np.column_stack((x + ranges * np.cos(yaw), y + ranges * np.sin(yaw), z))
