"""Sensors that measure how far away things are."""

import math
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import ClassVar

import numpy as np

from veto_common.geometry import Floats
from veto_sim.sensors.base import Datum, Option, Sensor

LASER_RANGE_M = 30.0
SONAR_RANGE_M = 5.0
SONAR_NEAREST_M = 0.1
SONAR_CONE = np.radians(np.linspace(-15, 15, 7))


class RangeSensor(Sensor):
    def rays(self, angles: Floats) -> Floats:
        rays = np.empty((len(angles), 4))
        rays[:] = self.mount
        rays[:, 3] += angles
        return rays

    def within_range(self, ranges: Floats) -> Floats:
        return np.clip(ranges, self.options["min_range"], self.options["max_range"])

    def configuration(self) -> dict[str, Datum]:
        return {"MaxRange": self.options["max_range"], "MinRange": self.options["min_range"]}


class RangeScanner(RangeSensor):
    OPTIONS: ClassVar[Mapping[str, Option]] = {
        "max_range": Option(20.0, 0.1, LASER_RANGE_M),
        "min_range": Option(0.1, 0, 0.1),
        "field_of_view": Option(180.0, 1, 360),
        "resolution": Option(1.0, 0.1, 45),
    }

    @cached_property
    def angles(self) -> Floats:
        """From its right to its left."""
        field, step = self.options["field_of_view"], self.options["resolution"]
        return np.radians(np.arange(math.floor(field / step + 1e-9) + 1) * step - field / 2)

    def measure(self, angles: Floats) -> Floats:
        """At angles counter-clockwise from above, however it is mounted; +Inf is no return."""
        ranges = self.carrier.hull.cast(self.rays(angles), LASER_RANGE_M)
        return np.maximum(self.distort(ranges, self.carrier.noise.laser_m), 0.0)

    def data(self) -> Mapping[str, Datum]:
        return {
            "Resolution": math.radians(self.options["resolution"]),
            "FOV": math.radians(self.options["field_of_view"]),
            "Range": self.within_range(self.measure(self.angles)),
        }

    def configuration(self) -> dict[str, Datum]:
        return super().configuration() | {
            "Resolution": math.radians(self.options["resolution"]),
            "Fov": math.radians(self.options["field_of_view"]),
            # USARSim's clients know the first spelling, and its last server the second.
            "Paning": False,
            "Panning": False,
            "Tilting": False,
        }

    def operate(self, opcode: str, parameters: Sequence[float]) -> bool:
        """It scans all the time anyway."""
        return opcode == "SCAN"


class Sonar(RangeSensor):
    OPTIONS: ClassVar[Mapping[str, Option]] = {
        "max_range": Option(SONAR_RANGE_M, 0.1, 30),
        "min_range": Option(SONAR_NEAREST_M, 0, 0.1),
        "beam_angle": Option(30.0, 0, 90),
    }
    SHARES_A_MESSAGE = True

    @cached_property
    def cone(self) -> Floats:
        half = self.options["beam_angle"] / 2
        return self.rays(np.radians(np.linspace(-half, half, len(SONAR_CONE))))

    def measure(self) -> float:
        """The nearest echo in its cone; +Inf is none."""
        echo = self.carrier.hull.cast(self.cone, self.options["max_range"]).min()
        heard = self.distort([echo], self.carrier.noise.sonar_m)[0]
        return max(float(heard), self.options["min_range"])

    def data(self) -> Mapping[str, Datum]:
        return {"Range": min(self.measure(), self.options["max_range"])}

    def configuration(self) -> dict[str, Datum]:
        return super().configuration() | {"BeamAngle": math.radians(self.options["beam_angle"])}
