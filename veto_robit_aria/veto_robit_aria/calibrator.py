"""Sends the odometry's calibration on one open connection, and reads it back."""

import math
from collections.abc import Callable, Iterator, Mapping

from veto_robit_aria.arcos.commands import Command, command
from veto_robit_aria.arcos.config import Config
from veto_robit_aria.tuning import CALIBRATIONS

RETRY_S = 0.5
TRIES = 4


class Calibrator:
    def __init__(self, config: Config, send: Callable[[bytes], None]) -> None:
        self.in_force: dict[str, int] = {}
        """As the robot last reported them."""
        self._send = send
        self._wanted: Mapping[str, int] = {}
        self._tries = 0
        self._retry_at = -math.inf
        self.observe(config)

    def observe(self, config: Config) -> None:
        reported = {key: getattr(config, key) for key in CALIBRATIONS}
        self.in_force = {key: value for key, value in reported.items() if value is not None}

    def want(self, calibration: Mapping[str, int]) -> None:
        if calibration != self._wanted:
            self._wanted, self._tries, self._retry_at = calibration, 0, -math.inf

    def keep_running(self, now: float) -> None:
        if not self._wanted or now < self._retry_at or self._tries > TRIES:
            return
        self._tries, self._retry_at = self._tries + 1, now + RETRY_S
        # The first try is made regardless: a report may be older than the last change.
        if self._tries == 1 or (self._tries <= TRIES and self._unconfirmed()):
            frames = (command(CALIBRATIONS[k].command, value) for k, value in self._wanted.items())
            self._send(b"".join(frames) + command(Command.CONFIG, 1))

    def warnings(self) -> Iterator[str]:
        for key in self._unconfirmed() if self._tries > TRIES else ():
            label, reported = CALIBRATIONS[key].label, self.in_force.get(key, "nothing")
            yield f"{label} was set to {self._wanted[key]}, but the robot reports {reported}."

    def _unconfirmed(self) -> list[str]:
        return [key for key, value in self._wanted.items() if self.in_force.get(key) != value]
