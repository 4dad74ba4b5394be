"""The simulator's laser commands and packets."""

import numpy as np

from veto_robit_aria.arcos.commands import SimCommand
from veto_robit_aria.arcos.sim_packets import (
    LASER_EXTENDED,
    LASER_OFF,
    LASER_PLAIN,
    MAX_READINGS,
    encode_scan,
)
from veto_robit_aria.arcos.sip import Sip
from veto_sim.body import Body
from veto_sim.firmware.reports import NO_RETURN_MM, millimetres


class LaserPort:
    def __init__(self, body: Body) -> None:
        self._body = body
        self._mode = LASER_OFF
        self._start, self._end, self._step = -90, 90, 100

    def obey(self, number: int, value: int) -> None:
        match number:
            case SimCommand.LASER_ENABLE | SimCommand.OLD_LASER_ENABLE:
                self._mode = value
            case SimCommand.LASER_START | SimCommand.OLD_LASER_START:
                self._start = value
            case SimCommand.LASER_END | SimCommand.OLD_LASER_END:
                self._end = value
            case SimCommand.LASER_STEP | SimCommand.OLD_LASER_STEP if value > 0:
                self._step = value

    def packets(self, sip: Sip) -> list[bytes]:
        count = abs(self._end - self._start) * 100 // self._step + 1
        is_on = self._body.model.laser and self._mode in (LASER_PLAIN, LASER_EXTENDED)
        if not is_on or count > MAX_READINGS:
            return []
        degrees = min(self._start, self._end) + np.arange(count) * (self._step / 100)
        ranges = millimetres(self._body.sensors.laser(np.radians(degrees)), NO_RETURN_MM)
        return encode_scan(
            ranges, (sip.x, sip.y, sip.heading) if self._mode == LASER_PLAIN else None
        )
