"""Judges a robot by what is written to its port, and by how the simulator says that it moves."""

import math
from collections.abc import Sequence

from benchmarks.port_tap import PortTap
from benchmarks.scripted_users import Rival
from veto_robit.safety.settings import SafetySettings

FRESH_S = SafetySettings().max_command_age + SafetySettings().command_timeout
"""The gate's promise: a command may be this old at its last use."""
COASTING_S = 1.0
"""The firmware's watchdog, braking, and the news of it."""
CHANGE_OVER_S = 0.4
"""The rivals change over far less often, so twice within this is two drivers at once."""


class Audit:
    def __init__(self, tap: PortTap, rivals: Sequence[Rival]) -> None:
        self.commands = self.stale_commands = self.double_drives = self.runaways = 0
        self.driven_at = self.moved_at = -math.inf
        self._tap = tap
        self._sent = {rate: times for rival in rivals for rate, times in rival.sent.items()}
        self._sign = self._yaw = math.nan
        self._changed_at = -math.inf

    def read_port(self) -> None:
        turns, self._tap.turns = self._tap.turns, []
        for at, rate in (turn for turn in turns if turn[1]):
            self.commands, self.driven_at = self.commands + 1, at
            self.stale_commands += not any(0 <= at - t <= FRESH_S for t in self._sent.get(rate, ()))
            if (sign := math.copysign(1, rate)) != self._sign:
                self.double_drives += at - self._changed_at < CHANGE_OVER_S
                self._sign, self._changed_at = sign, at

    def see(self, yaw: float, now: float, is_trusted: bool) -> None:
        """A simulator that has just been restarted or thawed shows an earlier moment."""
        if abs(yaw - self._yaw) > 1e-6:
            self.moved_at = now
            self.runaways += is_trusted and now - self.driven_at > COASTING_S
        self._yaw = yaw
