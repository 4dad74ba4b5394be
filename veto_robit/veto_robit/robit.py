"""One robot, without ROS: its driver, senses, gate and mission, stepped with explicit time."""

import math
from collections.abc import Callable
from dataclasses import replace

from veto_common.geometry import Pose
from veto_common.health import Level
from veto_robit.carrier import Carrier
from veto_robit.driver import Driver, Motion, Reading
from veto_robit.navigation.base import Goal, Situation
from veto_robit.navigation.mission import Mission
from veto_robit.safety.deadman import OperatorCommand
from veto_robit.safety.gate import Decision, Gate, Source
from veto_robit.safety.latch import StopLatch
from veto_robit.safety.motion import STILL, Speed
from veto_robit.safety.settings import SafetySettings
from veto_robit.safety.surroundings import Obstacles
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
        self.settings = settings
        self.senses = Senses(driver.model, start)
        self.gate = Gate(driver.model, settings, self.senses, latch or StopLatch(), now)
        self.mission = Mission()
        self.decision = Decision()
        self.carrier: Carrier | None = None
        self.on_move: list[Callable[[Decision, float], None]] = []
        """Each is told what has gone to the motors, and when."""
        self.clock: Callable[[], float] = lambda: -math.inf
        """The real time, where there is one: the process may be frozen in the middle of a step."""
        self._driven_at = -math.inf
        self._awake_at = math.inf

    def step(self, now: float) -> list[Reading]:
        """Read the robot and drive it. Call this every PERIOD_S; it returns what was read."""
        self._notice_stall(now)
        readings = list(self.driver.poll(now))
        if carrier := self.carrier:
            is_driven, guard = self.decision.speed != STILL, self.gate.guard
            readings = carrier.mend(readings, guard.has_lost_laser(now), is_driven, now)
            guard.carried_for = carrier.failed
        for reading in readings:
            self.senses.take(reading, now)
        if readings:
            self.gate.notice(readings, now)
        if self.mission.under_way:
            self._navigate(now)
        self._act(now)
        return readings

    def command(self, command: OperatorCommand, now: float) -> None:
        had_stalled = self._notice_stall(now)
        if self.gate.deadman.offer(command, now) or had_stalled:
            self._act(now)

    def end_lease(self, now: float) -> None:
        self.gate.deadman.interrupt(now)
        if self.mission.operator:
            self.mission.cancel("The operator who sent the robot gave up control.")
        self._act(now)

    def command_from_outside(self, speed: Speed, now: float) -> None:
        self.gate.offer_outside(speed, now)
        self._act(now)

    def go_to(self, mission_id: str, goal: Goal, now: float, operator: str = "") -> None:
        """An operator's goal goes on only while their commands, held or not, keep coming."""
        if self.decision.halted and self.decision.hold:
            self.mission.refuse(mission_id, goal, self.decision.hold.detail)
        else:
            own, lost = self.driver.own_navigation(), self.senses.is_lost(now)
            self.mission.start(mission_id, goal, operator, now, own, lost)

    def cancel_goal(self, reason: str, now: float) -> None:
        self.mission.cancel(reason)
        self._act(now)

    def stop(self, by: str, now: float) -> None:
        self.gate.latch.engage(by)
        self._act(now)
        self.driver.halt()
        self.gate.latch.save()

    def reset_stop(self, now: float) -> None:
        self.gate.latch.reset()
        self.gate.latch.save()
        self._act(now)

    def _notice_stall(self, now: float) -> bool:
        """A press that waited for this process may be from a lease whose end is still unread."""
        if has_stalled := now - self._awake_at > self.settings.command_timeout:
            self.gate.deadman.interrupt(now)
        self._awake_at = now
        return has_stalled

    def _navigate(self, now: float) -> None:
        if not self.senses.is_localized(now):
            self.mission.cancel("The robot does not know where it is.")
        gate, operator = self.gate, self.mission.operator
        gate.tracker.advance(now)
        pose = self.senses.map_from_odom.compose(gate.tracker.odom)
        overhangs = self.senses.map_from_odom.apply(gate.guard.overhanging(now))
        situation = Situation(
            pose, gate.tracker.speed, gate.caps.top, self._obstacles, self.decision.hold, overhangs
        )
        watched = not operator or gate.deadman.is_watching(operator, now)
        speed = self.mission.step(situation, watched, now, self.senses.is_lost(now))
        gate.offer_navigator(speed, now)

    def _obstacles(self) -> Obstacles:
        return Obstacles(
            *map(self.senses.map_from_odom.apply, self.gate.guard.surroundings.obstacles)
        )

    def _act(self, now: float) -> None:
        if not self.mission.under_way:
            self.gate.offer_navigator(None, now)
        health = self.driver.health()
        is_excused = self.gate.guard.carried_for and self.driver.lacks_only_sensors()
        is_faulty = health.level == Level.ERROR and not is_excused
        decision = self.gate.decide(now, health.message if is_faulty else None)
        self.decision = decision
        if decision.halted and decision.hold:
            self.mission.cancel(decision.hold.detail)
        elif decision.source is Source.OPERATOR:
            self.mission.cancel("An operator took over.")
        # Under the stop the zeros go on, whoever else may be sending to the base.
        if decision.source is not Source.NONE or self.gate.latch.engaged:
            self._driven_at = now
        if now - self._driven_at <= ZEROS_S:
            if self.clock() - now > self.settings.command_timeout:
                self.decision = decision = replace(decision, speed=STILL)
            self.driver.move(Motion(*decision.speed, self.driver.model.limits))
            for listener in self.on_move:
                listener(decision, now)
