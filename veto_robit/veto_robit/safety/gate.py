"""The one gate between every command source and the motors."""

import math
from dataclasses import dataclass
from enum import StrEnum

from veto_robit.driver import Odometry, Reading, Scan, Sonar
from veto_robit.model import RobotModel
from veto_robit.safety.caps import Caps
from veto_robit.safety.deadman import Deadman
from veto_robit.safety.guard import Guard
from veto_robit.safety.latch import StopLatch
from veto_robit.safety.motion import STILL, Hold, Speed
from veto_robit.safety.settings import SafetySettings
from veto_robit.safety.tracker import Tracker
from veto_robit.senses import Senses

GRACE_S = 1.0
"""Outside commands wait this long after a higher source lets go, so the two do not alternate."""
BACKLOG_S = 0.1
RAMP_LEAD_S = 0.02
"""A robot that gains speed is told the speed it may have this much later."""


class Source(StrEnum):
    """In order of priority."""

    OPERATOR = "operator"
    NAVIGATOR = "navigator"
    OUTSIDE = "cmd_vel"
    NONE = ""


@dataclass(frozen=True)
class Decision:
    speed: Speed = STILL
    source: Source = Source.NONE
    hold: Hold | None = None
    halted: bool = False
    """Nothing may move the robot now: it is stopped, faulty or blind."""


class Gate:
    def __init__(
        self,
        model: RobotModel,
        settings: SafetySettings,
        senses: Senses,
        latch: StopLatch,
        now: float,
    ) -> None:
        self._settings = settings
        self._senses = senses
        self.latch = latch
        self.deadman = Deadman(settings, now)
        self.caps = Caps(model.limits, settings)
        self.guard = Guard(model, settings, senses, self.caps.top)
        self.tracker = Tracker(model.limits, settings.reaction_time, now)
        self._offers: dict[Source, tuple[Speed, float]] = {}
        self._outside_after = now
        self._decided_at = now

    def notice(self, readings: list[Reading], now: float) -> None:
        """Call this once the senses have taken the readings."""
        senses, kinds = self._senses, {type(reading) for reading in readings}
        if Odometry in kinds:
            self.tracker.correct(senses.odometry, now)
            self.guard.zones.watch_hazards(senses.pose)
        if Scan in kinds and senses.fan is not None:
            self.guard.surroundings.see(senses.fan, senses.fan_odom, now)
        if Sonar in kinds:
            self.guard.surroundings.hear(senses.sonar(now), senses.odometry.pose)

    def offer_navigator(self, speed: Speed | None, now: float) -> None:
        """None says that the navigator is idle."""
        if speed is None or not speed.is_finite:
            self._offers.pop(Source.NAVIGATOR, None)
        else:
            self._offers[Source.NAVIGATOR] = (speed, now)

    def offer_outside(self, speed: Speed, now: float) -> None:
        """A plain `cmd_vel`. It has no stamp, so its age counts from here."""
        self._notice_stall(now)
        if speed.is_finite and now >= self._outside_after:
            self._offers[Source.OUTSIDE] = (speed, now)

    def decide(self, now: float, fault: str | None) -> Decision:
        """The speed for the motors now. `fault` is why the robot cannot move, if it cannot."""
        self._notice_stall(now)
        self._decided_at = now
        self.tracker.advance(now)
        if hold := self._standstill(fault, now):
            self.deadman.interrupt(now)
            self._offers.clear()
            decision = Decision(hold=hold, halted=True)
        else:
            decision = self._limit(*self._choose(now), now)
        self.tracker.told = decision.speed
        return decision

    def _standstill(self, fault: str | None, now: float) -> Hold | None:
        if self.latch.engaged:
            by = f" by {self.latch.by}" if self.latch.by else ""
            return Hold("stopped", f"Stopped{by}. Reset the stop to drive again.")
        return Hold("robot", fault) if fault else self.guard.blindness(now)

    def _choose(self, now: float) -> tuple[Source, Speed]:
        if (speed := self.deadman.speed(now)) is not None:
            self._offers.clear()
            self._outside_after = now + GRACE_S
            return Source.OPERATOR, speed
        for source in (Source.NAVIGATOR, Source.OUTSIDE):
            speed, offered_at = self._offers.get(source, (STILL, -math.inf))
            if now - offered_at <= self._settings.command_timeout:
                if source is Source.NAVIGATOR:
                    self._outside_after = now + GRACE_S
                    self._offers.pop(Source.OUTSIDE, None)
                return source, speed
        return Source.NONE, STILL

    def _limit(self, source: Source, speed: Speed, now: float) -> Decision:
        if speed == STILL:
            return Decision(STILL, source, self.deadman.refusal(now))
        by_hand = source is Source.OPERATOR
        novice = by_hand and (self._settings.novice or self.deadman.novice)
        age = self.deadman.age if by_hand else 0.0
        speed, capped = self.caps.limit(speed, novice, age, self.guard.surroundings.sees_behind)
        speed, capped = self.caps.limit_as_asked(speed, capped, now)
        speed, guarded = self.guard.limit(speed, self.tracker.speed, self.tracker.odom, now)
        speed = self.caps.ramp(self.tracker.speed, speed, novice, RAMP_LEAD_S)
        return Decision(speed, source, self.deadman.refusal(now) or guarded or capped)

    def _notice_stall(self, now: float) -> None:
        """After this process has stood still, what waited in its queue is old."""
        if now - self._decided_at > self._settings.command_timeout:
            self._outside_after = max(self._outside_after, now + BACKLOG_S)
