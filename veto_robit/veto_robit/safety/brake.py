"""Slows a command so that the robot can always stop short of what is in its way."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from veto_common.geometry import Floats
from veto_robit.model import RobotModel
from veto_robit.safety import sweep
from veto_robit.safety.motion import STILL, Hold, Speed

COMFORT = 0.7
"""The share of the robot's deceleration that is planned with; the rest is in reserve."""
LOOK_AHEAD_S = 0.06
"""How much of a command is taken as carried out before the next check can undo it."""
SLOWEST = 0.01
"""A command slowed to less than this at the rim, in m/s, becomes a stop."""
SIDES = ("ahead", "on the left", "behind", "on the right")


class Hindrance(NamedTuple):
    """(N, 2) points in base_link to keep `gap` from. `what` starts a sentence to the operator."""

    points: Floats
    gap: float
    code: str
    what: str


class Brake:
    def __init__(self, model: RobotModel, reaction_time: float) -> None:
        self._footprint = model.footprint
        self._limits = model.limits
        self._reaction_s = reaction_time

    def reach(self, top_speed: float) -> float:
        """How far from base_link a point can matter."""
        return self._footprint.radius + top_speed * self._stopping_s(Speed(top_speed, 0))

    def limit(
        self, wanted: Speed, moving: Speed, hindrances: Sequence[Hindrance]
    ) -> tuple[Speed, Hold | None]:
        """`wanted`, slowed along its own arc, for a robot that is `moving` now."""
        counts = [len(hindrance.points) for hindrance in hindrances]
        if not sum(counts) or sweep.rim_speed(self._footprint, wanted) < 1e-6:
            return wanted, None
        points = np.concatenate([hindrance.points for hindrance in hindrances])
        gaps = np.repeat([hindrance.gap for hindrance in hindrances], counts)
        barrier = sweep.allowing_retreat(self._footprint, sweep.Barrier(points, gaps))
        allowed, contact = self._slow_for_arc(wanted, barrier)
        if allowed != STILL and (skid := self._contact_while_stopping(allowed, moving, barrier)):
            allowed, contact = STILL, skid
        if contact is None:
            return wanted, None
        cause = hindrances[int(np.searchsorted(np.cumsum(counts), contact.point, side="right"))]
        x, y = points[contact.point]
        side = SIDES[round(math.atan2(y, x) / (math.pi / 2)) % 4]
        # The page tells a notice from an alarm by this first word.
        effect = "Blocked" if allowed == STILL else "Slowing"
        return allowed, Hold(cause.code, f"{effect}: {cause.what} {side}.")

    def _slow_for_arc(
        self, wanted: Speed, barrier: sweep.Barrier
    ) -> tuple[Speed, sweep.Contact | None]:
        poses, step_s = sweep.along_arc(self._footprint, wanted, self._stopping_s(wanted))
        contact = sweep.first_contact(self._footprint, poses, barrier)
        if contact is None:
            return wanted, None
        # At a share s of the speed, stopping uses up s * reaction + s^2 * braking of the free time.
        free_s, reaction, braking = contact.step * step_s, self._reaction_s, self._braking_s(wanted)
        share = 2 * free_s / (reaction + math.sqrt(reaction**2 + 4 * braking * free_s))
        if share >= 1:
            return wanted, None
        slowed = wanted.scaled(share)
        return (slowed if sweep.rim_speed(self._footprint, slowed) >= SLOWEST else STILL), contact

    def _contact_while_stopping(
        self, command: Speed, moving: Speed, barrier: sweep.Barrier
    ) -> sweep.Contact | None:
        """A robot is not yet on the arc that it is told. Obey a command only if a full stop
        straight after it would still be clear: then a full stop is always a safe answer."""
        reached = sweep.follow(moving, command, self._limits, LOOK_AHEAD_S)
        poses = sweep.while_stopping(self._footprint, reached, self._limits, self._reaction_s)
        return sweep.first_contact(self._footprint, poses, barrier)

    def _braking_s(self, speed: Speed) -> float:
        """How long `speed` takes to cover its own braking distance."""
        limits = self._limits
        to_rest = max(
            abs(speed.linear) / limits.linear_decel, abs(speed.angular) / limits.angular_decel
        )
        return to_rest / COMFORT / 2

    def _stopping_s(self, speed: Speed) -> float:
        return self._reaction_s + self._braking_s(speed)
