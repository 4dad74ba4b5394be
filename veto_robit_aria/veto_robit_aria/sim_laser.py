"""The laser of a simulated robot, whose scans arrive among the firmware's own packets."""

import math
from collections.abc import Callable

import numpy as np

from veto_robit.driver import Scan
from veto_robit.model import LaserMount
from veto_robit_aria.arcos.commands import SimCommand, command
from veto_robit_aria.arcos.sim_packets import LASER_EXTENDED, NO_RETURN_MM, ScanAssembler

HALF_FIELD_DEGREES = 90
STEP_CENTIDEGREES = 100
RANGE_MIN_M = 0.02
RETRY_S = 1.0
START = (
    command(SimCommand.LASER_START, -HALF_FIELD_DEGREES)
    + command(SimCommand.LASER_END, HALF_FIELD_DEGREES)
    + command(SimCommand.LASER_STEP, STEP_CENTIDEGREES)
    + command(SimCommand.LASER_ENABLE, LASER_EXTENDED)
)


class SimLaser:
    def __init__(self, laser: LaserMount, send: Callable[[bytes], None]) -> None:
        self._flipped = laser.flipped
        self._send = send
        self._assembler = ScanAssembler()
        self._ask_at = -math.inf

    def keep_running(self, now: float) -> None:
        if now >= self._ask_at:
            self._send(START)
            self._ask_at = now + RETRY_S

    def read(self, payload: bytes, now: float) -> Scan | None:
        millimetres = self._assembler.add(payload)
        if millimetres is None:
            return None
        self._ask_at = now + RETRY_S
        ranges = np.where(millimetres >= NO_RETURN_MM, np.inf, millimetres / 1000)
        ranges[ranges < RANGE_MIN_M] = -np.inf
        half_field = math.radians(HALF_FIELD_DEGREES)
        return Scan(
            # Simulators sweep from the robot's right to its left, however the laser is mounted.
            # A Scan is in the laser's frame, and upside down that starts on the left.
            ranges=ranges[::-1].copy() if self._flipped else ranges,
            angle_min=-half_field,
            angle_step=2 * half_field / (len(ranges) - 1),
            range_min=RANGE_MIN_M,
            range_max=NO_RETURN_MM / 1000,
        )
