"""One robot, without ROS: its driver, its senses and its gate, stepped with explicit time."""

import math

from veto_common.geometry import Pose
from veto_common.health import Level
from veto_robit.driver import Driver, Reading
from veto_robit.safety.deadman import OperatorCommand
from veto_robit.safety.gate import Decision, Gate, Source
from veto_robit.safety.latch import StopLatch
from veto_robit.safety.motion import Speed
from veto_robit.safety.settings import SafetySettings
from veto_robit.senses import Senses

PERIOD_S = 0.02
ZEROS_S = 0.5
"""Zeros follow a drive for this long; then silence, so as not to fight another controller."""


class Robit:
    def __init__(
        self,
        driver: Driver,
        settings: SafetySettings,
        start: Pose,
        now: float,
        latch: StopLatch | None = None,
    ) -> None:
        self.driver = driver
        self.senses = Senses(driver.model, start)
        self.gate = Gate(driver.model, settings, latch or StopLatch(), now)
        self.decision = Decision()
        self._driven_at = -math.inf

    def step(self, now: float) -> list[Reading]:
        """Read the robot and drive it. Call this every PERIOD_S; it returns what was read."""
        readings = list(self.driver.poll(now))
        for reading in readings:
            self.senses.take(reading, now)
        self._act(now)
        return readings

    def command(self, command: OperatorCommand, now: float) -> None:
        self.gate.deadman.offer(command, now)
        self._act(now)

    def end_lease(self, now: float) -> None:
        self.gate.deadman.interrupt(now)
        self._act(now)

    def command_from_outside(self, speed: Speed, now: float) -> None:
        self.gate.offer_outside(speed, now)
        self._act(now)

    def stop(self, by: str, now: float) -> None:
        self.gate.latch.engage(by)
        self._act(now)
        self.gate.latch.save()

    def reset_stop(self, now: float) -> None:
        self.gate.latch.reset()
        self.gate.latch.save()
        self._act(now)

    def _act(self, now: float) -> None:
        health = self.driver.health()
        self.decision = self.gate.decide(
            now, health.message if health.level == Level.ERROR else None
        )
        # Under the stop the zeros go on, whoever else may be sending to the base.
        if self.decision.source != Source.NONE or self.gate.latch.engaged:
            self._driven_at = now
        if now - self._driven_at <= ZEROS_S:
            self.driver.move(*self.decision.speed)
