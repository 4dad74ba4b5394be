"""Caps on speed and acceleration: the robot's, the lab's, a novice's, a slow link's, a rule's."""

from dataclasses import replace

from veto_robit.model import Limits
from veto_robit.safety.asked_limits import AskedLimits
from veto_robit.safety.motion import Hold, Speed
from veto_robit.safety.settings import SafetySettings
from veto_robit.safety.sweep import follow

NOTICEABLE = 0.97
"""A command that keeps more than this share of its speed needs no explanation."""


def restrain(
    speed: Speed, hold: Hold | None, top: Speed, reason: Hold
) -> tuple[Speed, Hold | None]:
    """Cap a speed. The reason replaces an earlier one only if this cap makes a difference."""
    capped = speed.capped(top)
    slowed = any(
        abs(after) < NOTICEABLE * abs(before) for after, before in zip(capped, speed, strict=True)
    )
    return capped, reason if slowed else hold


class Caps:
    def __init__(self, limits: Limits, settings: SafetySettings) -> None:
        self._settings = settings
        self.asked = AskedLimits()
        self.top = Speed(
            min(limits.linear, settings.max_linear), min(limits.angular, settings.max_angular)
        )
        self._limits = replace(limits, linear_accel=min(limits.linear_accel, settings.max_accel))
        self._novice_limits = replace(
            limits,
            linear_accel=self._limits.linear_accel * settings.novice_share,
            angular_accel=limits.angular_accel * settings.novice_share,
        )

    def limit(
        self, speed: Speed, novice: bool, command_age: float, sees_behind: bool
    ) -> tuple[Speed, Hold | None]:
        settings, top = self._settings, self.top
        reason = Hold("limit", f"At the limit of {top.linear:g} m/s and {top.angular:g} rad/s.")
        speed, hold = restrain(speed, None, top, reason)
        if speed.linear < 0 and not sees_behind:
            reason = Hold("limit", f"Backing is limited to {settings.max_reverse:g} m/s.")
            speed, hold = restrain(speed, hold, Speed(settings.max_reverse, top.angular), reason)
        if novice:
            top = top.scaled(settings.novice_share)
            reason = Hold(
                "novice", f"Novice mode: up to {top.linear:g} m/s and {top.angular:g} rad/s."
            )
            speed, hold = restrain(speed, hold, top, reason)
        if command_age > settings.full_speed_delay:
            # The robot then covers the same distance unseen, whatever the delay.
            top = top.scaled(settings.full_speed_delay / command_age)
            reason = Hold("delay", f"Slowed by a link delay of {command_age:.1f} s.")
            speed, hold = restrain(speed, hold, top, reason)
        return speed, hold

    def limit_as_asked(
        self, speed: Speed, hold: Hold | None, now: float
    ) -> tuple[Speed, Hold | None]:
        if not (asked := self.asked.lowest(now)):
            return speed, hold
        return restrain(speed, hold, Speed(asked.linear, self.top.angular), asked.hold)

    def ramp(self, moving: Speed, wanted: Speed, novice: bool, seconds: float) -> Speed:
        """What to tell a robot that is `moving`. It gains speed gradually and along the wanted
        arc, and loses it as fast as it can."""
        reachable = follow(moving, wanted, self._novice_limits if novice else self._limits, seconds)
        shares = [max(0.0, can / want) for can, want in zip(reachable, wanted, strict=True) if want]
        share = min([1.0, *shares])
        # A part that is already faster than its share is not braked for the other's sake.
        return Speed(
            *(
                want * max(share, min(1.0, now / want)) if want else 0.0
                for now, want in zip(moving, wanted, strict=True)
            )
        )
