"""What `configure` can change, and converting to and from an agent's units."""

import math
from dataclasses import dataclass
from typing import Literal, NamedTuple

from veto_common.geometry import wrap_angle

LengthUnits = Literal["meters", "feet"]
AngleUnits = Literal["radians", "degrees"]
AngleResolution = Literal["int", "float"]
LinearSpeedUnits = Literal["meters_per_sec", "feet_per_sec", "miles_per_hour"]
AngularSpeedUnits = Literal["radians_per_sec", "degrees_per_sec"]

IN_SI = {
    **dict.fromkeys(("meters", "radians", "meters_per_sec", "radians_per_sec"), 1.0),
    **dict.fromkeys(("feet", "feet_per_sec"), 0.3048),
    **dict.fromkeys(("degrees", "degrees_per_sec"), math.pi / 180),
    "miles_per_hour": 0.44704,
}


class Gains(NamedTuple):
    p: float = 0.0
    i: float = 0.0
    d: float = 0.0


class Point(NamedTuple):
    x: float = 0.0
    y: float = 0.0
    z: float = 0.0


@dataclass(frozen=True)
class Settings:
    length_units: LengthUnits = "meters"
    angle_units: AngleUnits = "degrees"
    angle_resolution: AngleResolution = "int"
    linear_speed_units: LinearSpeedUnits = "meters_per_sec"
    angular_speed_units: AngularSpeedUnits = "degrees_per_sec"
    translation: Point = Point()  # noqa: RUF009 (a tuple)
    """In metres. It is added to every position that the agent is told."""
    heading: Gains = Gains(p=2.5)  # noqa: RUF009
    """From the heading's error to a turn rate."""
    angular: Gains = Gains()  # noqa: RUF009
    """This and the next add to the speed that is asked for, from the error of the measured one."""
    linear: Gains = Gains()  # noqa: RUF009
    visible_time: float = 2.0

    def length(self, metres: float) -> float:
        return metres / IN_SI[self.length_units]

    def angle(self, radians: float) -> float:
        if self.angle_units == "radians":
            return wrap_angle(radians)
        degrees = math.degrees(wrap_angle(radians))
        return round(degrees) if self.angle_resolution == "int" else degrees

    def linear_speed(self, metres_a_second: float) -> float:
        return metres_a_second / IN_SI[self.linear_speed_units]

    def angular_speed(self, radians_a_second: float) -> float:
        return radians_a_second / IN_SI[self.angular_speed_units]

    def position(self, x: float, y: float, z: float = 0.0) -> tuple[float, float, float]:
        unit, (dx, dy, dz) = IN_SI[self.length_units], self.translation
        return (x + dx) / unit, (y + dy) / unit, (z + dz) / unit
