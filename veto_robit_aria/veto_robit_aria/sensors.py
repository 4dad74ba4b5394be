"""The sonar, bumper and battery readings in a SIP."""

import math

from veto_robit.driver import Battery, Bumpers, Reading, Sonar
from veto_robit.model import RobotModel
from veto_robit_aria.arcos.sip import NO_ECHO_MM, Sip, bumpers_from_bits
from veto_robit_aria.params import Params

SONAR_LIFE_S = 1.0
"""Transducers fire in turn, so a SIP holds only some. One that stops reporting is dropped."""
CHARGING_STATES = range(1, 5)


class SipSensors:
    def __init__(self, model: RobotModel, params: Params) -> None:
        self._model = model
        self._params = params
        self._echoes: dict[int, tuple[float, float]] = {}
        self._knows_charge = False

    def read(self, sip: Sip, now: float) -> list[Reading]:
        readings: list[Reading] = [self.bumpers(sip), self._battery(sip)]
        sonar = self._sonar(sip, now)
        return [sonar, *readings] if sonar else readings

    def bumpers(self, sip: Sip) -> Bumpers:
        return Bumpers(
            bumpers_from_bits(sip.front_bumpers, self._model.front_bumpers),
            bumpers_from_bits(sip.rear_bumpers, self._model.rear_bumpers)[::-1],
        )

    def _sonar(self, sip: Sip, now: float) -> Sonar | None:
        fitted = [index for index in sip.sonar if index < len(self._model.sonars)]
        for index in fitted:
            millimetres = sip.sonar[index] * self._params.range_factor
            self._echoes[index] = now, millimetres / 1000 if millimetres < NO_ECHO_MM else math.inf
        if not fitted:
            return None
        echoes = sorted(self._echoes.items())
        return Sonar({index: metres for index, (at, metres) in echoes if now - at < SONAR_LIFE_S})

    def _battery(self, sip: Sip) -> Battery:
        # Robots that cannot measure their charge send zero for ever.
        percent = max(0, min(sip.charge_percent or 0, 100))
        self._knows_charge |= percent > 0
        charge = percent / 100 if self._knows_charge else math.nan
        return Battery(sip.decivolts / 10, charge, sip.charge_state in CHARGING_STATES)
