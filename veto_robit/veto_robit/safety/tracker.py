"""Where the robot is and how fast it goes between its reports, going by what it was told."""

import math

from veto_common.geometry import Pose, clamp
from veto_robit.driver import Odometry
from veto_robit.model import Limits
from veto_robit.safety.motion import STILL, Speed
from veto_robit.safety.sweep import follow

MOST_TOO_FAST = 3
"""Times the model's limit. More is a garbled report, whose stopping path would take the gate
seconds and gigabytes to sweep."""


class Tracker:
    def __init__(self, limits: Limits, reaction_time: float, now: float) -> None:
        self._limits = limits
        self._reaction_s = reaction_time
        self._at = now
        self.told = STILL
        self.speed = STILL
        self.odom = Pose()

    def advance(self, now: float) -> None:
        seconds, self._at = now - self._at, now
        if self.speed != STILL or self.told != STILL:
            self.speed = follow(self.speed, self.told, self._limits, seconds)
            self.odom = self.odom.advance(*self.speed, seconds)

    def correct(self, odometry: Odometry, now: float) -> None:
        """A robot that is faster than it should be, even allowing for lag, is believed."""
        self.advance(now)
        self.odom = odometry.pose
        linear, angular = MOST_TOO_FAST * self._limits.linear, MOST_TOO_FAST * self._limits.angular
        measured = Speed(
            clamp(odometry.linear, -linear, linear), clamp(odometry.angular, -angular, angular)
        )
        at_least = follow(measured, STILL, self._limits, self._reaction_s)
        if math.isfinite(odometry.linear + odometry.angular):
            self.speed = Speed(
                *(max(pair, key=abs) for pair in zip(self.speed, at_least, strict=True))
            )
