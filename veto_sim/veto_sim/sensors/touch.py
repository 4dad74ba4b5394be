"""Feeling contact: a touch sensor, and the bumpers that it stands for."""

import math
from collections.abc import Mapping
from typing import ClassVar

from veto_common.geometry import wrap_angle
from veto_robit.driver import Bumpers
from veto_sim.sensors.base import Datum, Option, Sensor

BUMPER_TRAVEL_M = 0.004
BUMPER_ARC = math.radians(135)


class Touch(Sensor):
    OPTIONS: ClassVar[Mapping[str, Option]] = {"arc": Option(360.0, 1, 360)}
    SHARES_A_MESSAGE = True

    def bearings(self) -> list[float]:
        """From base_link, of the contacts in its arc about its mount's yaw."""
        found = self.carrier.hull.contact_bearings(BUMPER_TRAVEL_M)
        half = math.radians(self.options["arc"]) / 2
        return [each for each in found if abs(wrap_angle(each - self.mount.yaw)) <= half]

    def bumpers(self) -> Bumpers:
        bearings, model = self.bearings(), self.carrier.model
        behind = [wrap_angle(math.pi - bearing) for bearing in bearings]
        return Bumpers(
            _pressed(bearings, model.front_bumpers), _pressed(behind, model.rear_bumpers)
        )

    def data(self) -> Mapping[str, Datum]:
        return {"Touch": bool(self.distort([bool(self.bearings())])[0] >= 0.5)}


def _pressed(leftward_angles: list[float], count: int) -> tuple[bool, ...]:
    segments = {math.floor((0.5 - angle / BUMPER_ARC) * count) for angle in leftward_angles}
    return tuple(index in segments for index in range(count))
