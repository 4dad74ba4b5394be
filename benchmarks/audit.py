"""Judges a robot by what is written to its port, and by how the simulator says that it moves."""

import math
import sys
from collections import Counter

from benchmarks.port_tap import PortTap
from benchmarks.scripted_users import Rival
from veto_robit.safety.settings import SafetySettings
from veto_sim.node import LONGEST_CATCH_UP_S, TRUTH_S

FRESH_S = SafetySettings().max_command_age + SafetySettings().command_timeout
"""The gate's promise: a command may be this old at its last use."""
COASTING_S = 0.7
"""The firmware's watchdog, braking, and a period of the simulator's reports."""
ON_THE_WAY_S = 0.1
LONGEST_STEP_S = TRUTH_S + LONGEST_CATCH_UP_S
"""Of the world's time between two reports. It stands still while the simulator is held up."""
STALE, RUNAWAY, TWO_DRIVERS = WRONGS = (
    "Speeds written with no fresh command",
    "Moments of motion with no speed written",
    "Speeds written for one driver under the other's lease",
)


class Audit:
    def __init__(self, tap: PortTap, rivals: list[Rival]) -> None:
        self.commands = 0
        self.wrongs = Counter[str]()
        self.driven_at = self.moved_at = -math.inf
        self._tap, self._rivals = tap, rivals
        self._yaw, self._seen_at = math.nan, -math.inf
        self._undriven_s = math.inf

    def read_port(self) -> None:
        turns, self._tap.turns = self._tap.turns, []
        for at, rate in (turn for turn in turns if turn[1]):
            self.commands, self.driven_at = self.commands + 1, at
            own, other = self._rivals[:: 1 if rate > 0 else -1]
            if not any(0 <= at - sent <= FRESH_S for sent in own.sent.get(rate, ())):
                self._note(STALE, f"{rate} degrees a second")
            asked_at, granted_at = other.last_lease
            if own.could_take_until <= asked_at and granted_at < at - ON_THE_WAY_S:
                self._note(TWO_DRIVERS, f"{at - granted_at:.2f} s after it was granted")

    def see(self, yaw: float, at: float, is_trusted: bool) -> None:
        """A simulator that has just been restarted or thawed shows an earlier moment."""
        if self.driven_at > self._seen_at:
            self._undriven_s = 0.0
        if abs(yaw - self._yaw) > 1e-6:
            self.moved_at = at
            if is_trusted and (gap := self._undriven_s) > COASTING_S:
                self._note(RUNAWAY, f"{yaw - self._yaw:.4f} rad, {gap:.2f} s after the last")
        step = at - max(self._seen_at, self.driven_at)
        self._undriven_s += min(max(step, 0.0), LONGEST_STEP_S)
        self._yaw, self._seen_at = yaw, at

    def _note(self, wrong: str, detail: str) -> None:
        self.wrongs[wrong] += 1
        print(f"veto: {self._rivals[0].robot}: {wrong}: {detail}.", file=sys.stderr)
