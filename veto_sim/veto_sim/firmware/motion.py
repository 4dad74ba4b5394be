"""The firmware's motion commands, and what keeps the wheels from obeying them."""

import math
import struct
from dataclasses import replace

from veto_robit_aria.arcos.commands import Command
from veto_robit_aria.arcos.config import Config
from veto_robit_aria.params import BUILT_IN
from veto_sim.body import Body

VEL2_MM_S = 20
BUMP_STALL_FRONT, BUMP_STALL_REAR = 1, 2


class Motion:
    """As it is after a reset: motors off, no speed, the model's limits."""

    def __init__(self, body: Body, config: Config) -> None:
        self.enabled = False
        self._body = body
        self._config = config
        self._linear = self._angular = 0.0
        self._bump_stall = 0
        body.limits = body.model.limits

    def obey(self, number: int, value: int) -> None:
        match number:
            case Command.ENABLE:
                self.enabled = bool(value)
            case Command.VEL:
                self._linear = value / 1000
            case Command.RVEL:
                self._angular = math.radians(value)
            case Command.VEL2:
                right, left = struct.unpack("<bb", struct.pack("<H", value & 0xFFFF))
                turn_factor = BUILT_IN[self._config.identity.subtype].turn_factor
                self._linear = (left + right) / 2 * VEL2_MM_S / 1000
                self._angular = (right - left) / 2 * VEL2_MM_S * turn_factor
            case Command.STOP | Command.ESTOP:
                self._linear = self._angular = 0.0
                if number == Command.ESTOP:
                    self._body.stop_dead()
            case Command.BUMPSTALL:
                self._bump_stall = value
            case _:
                self._set_limit(number, value)

    def apply(self, watchdog_fed: bool) -> None:
        """The speed is only held back, not forgotten: real firmware may resume it too."""
        if self.enabled and watchdog_fed and not self._is_bump_stalled():
            self._body.drive(self._linear, self._angular)
        else:
            self._body.drive(0.0, 0.0)

    def _is_bump_stalled(self) -> bool:
        forward = self._linear > 0
        if not self._linear or not self._bump_stall & (
            BUMP_STALL_FRONT if forward else BUMP_STALL_REAR
        ):
            return False
        bumpers = self._body.sensors.bumpers()
        return any(bumpers.front if forward else bumpers.rear)

    def _set_limit(self, number: int, value: int) -> None:
        config, size = self._config, abs(value)
        ramp = "accel" if value > 0 else "decel"
        match number:
            case Command.SETV:
                change = {"linear": min(size, config.speed_top) / 1000}
            case Command.SETRV:
                change = {"angular": math.radians(min(size, config.turn_rate_top))}
            case Command.SETA if value:
                change = {f"linear_{ramp}": min(size, config.accel_top) / 1000}
            case Command.SETRA if value:
                change = {f"angular_{ramp}": math.radians(min(size, config.turn_accel_top))}
            case _:
                return
        self._body.limits = replace(self._body.limits, **change)
