"""The one gate between every command source and the motors."""

import math
from dataclasses import dataclass
from enum import StrEnum

from veto_robit.model import RobotModel
from veto_robit.safety.deadman import Deadman
from veto_robit.safety.latch import StopLatch
from veto_robit.safety.motion import STILL, Hold, Speed
from veto_robit.safety.settings import SafetySettings

OPERATOR_GRACE_S = 1.0
"""Outside commands wait this long after an operator lets go, so the two do not alternate."""
BACKLOG_S = 0.1


class Source(StrEnum):
    NONE = ""
    OPERATOR = "operator"
    OUTSIDE = "cmd_vel"


@dataclass(frozen=True)
class Decision:
    speed: Speed = STILL
    source: Source = Source.NONE
    hold: Hold | None = None


class Gate:
    def __init__(
        self, model: RobotModel, settings: SafetySettings, latch: StopLatch, now: float
    ) -> None:
        self._settings = settings
        self.top_speed = Speed(model.limits.linear, model.limits.angular)
        self.latch = latch
        self.deadman = Deadman(settings, now)
        self._outside = STILL
        self._outside_at = -math.inf
        self._outside_after = now
        self._decided_at = now

    def offer_outside(self, speed: Speed, now: float) -> None:
        """A plain `cmd_vel`. It has no stamp, so its age counts from here."""
        self._notice_stall(now)
        if speed.is_finite and now >= self._outside_after:
            self._outside, self._outside_at = speed, now

    def decide(self, now: float, fault: str | None) -> Decision:
        """The speed for the motors now. `fault` is why the robot cannot move, if it cannot."""
        self._notice_stall(now)
        self._decided_at = now
        if hold := self._standstill(fault):
            self.deadman.interrupt(now)
            self._outside_at = -math.inf
            return Decision(hold=hold)
        source, speed = self._choose(now)
        return Decision(speed.capped(self.top_speed), source, self.deadman.refusal(now))

    def _standstill(self, fault: str | None) -> Hold | None:
        if self.latch.engaged:
            by = f" by {self.latch.by}" if self.latch.by else ""
            return Hold("stopped", f"Stopped{by}. Reset the stop to drive again.")
        return Hold("robot", fault) if fault else None

    def _choose(self, now: float) -> tuple[Source, Speed]:
        if (speed := self.deadman.speed(now)) is not None:
            self._outside_at, self._outside_after = -math.inf, now + OPERATOR_GRACE_S
            return Source.OPERATOR, speed
        if now - self._outside_at <= self._settings.command_timeout:
            return Source.OUTSIDE, self._outside
        return Source.NONE, STILL

    def _notice_stall(self, now: float) -> None:
        """After this process has stood still, what waited in its queue is old."""
        if now - self._decided_at > self._settings.command_timeout:
            self._outside_after = max(self._outside_after, now + BACKLOG_S)
