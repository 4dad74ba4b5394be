"""What the user asks of the base, which outlives any one connection."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from veto_common.errors import VetoError
from veto_robit.model import Limits
from veto_robit_aria.arcos.commands import MAX_INTEGER, Command
from veto_robit_aria.options import Options


class Calibration(NamedTuple):
    label: str
    """As ARIA and RosAria call it."""
    command: Command
    lowest: int


CALIBRATIONS: Mapping[str, Calibration] = {
    "ticks_mm": Calibration("TicksMM", Command.TICKS_MM, 1),
    "drift_factor": Calibration("DriftFactor", Command.DRIFT_FACTOR, -MAX_INTEGER),
    "rev_count": Calibration("RevCount", Command.REV_COUNT, 1),
}
"""By the name of the option, which is also that of the field in `Config`."""


@dataclass(frozen=True)
class Tuning:
    limits: Limits
    calibration: Mapping[str, int] = field(default_factory=dict)
    motors_on: bool = True

    def calibrated(self, key: str, value: int) -> "Tuning":
        label, _, lowest = CALIBRATIONS[key]
        if not lowest <= value <= MAX_INTEGER:
            raise VetoError(f"{label} ({key}) must be from {lowest} to {MAX_INTEGER}, not {value}.")
        return replace(self, calibration={**self.calibration, key: value})

    def ramped(self, ramp: str, value: float, modelled: Limits) -> "Tuning":
        """`ramp` names a field of `Limits`. The gate's stopping distances rest on the model's."""
        assumed: float = getattr(modelled, ramp)
        if ramp.endswith("decel"):
            if not assumed <= value < math.inf:
                raise VetoError(f"the safety gate counts on braking at {assumed:g} or harder.")
        elif not 0 < value <= assumed:
            raise VetoError(f"the safety gate counts on an acceleration over 0, to {assumed:g}.")
        return replace(self, limits=replace(self.limits, **{ramp: value}))


def tuning_from(options: Options, limits: Limits) -> Tuning:
    tuning = Tuning(limits)
    for key in filter(options.__contains__, CALIBRATIONS):
        if not re.fullmatch(r"[-+]?[0-9]{1,9}", options[key]):
            raise VetoError(f"{key} must be a whole number, not '{options[key]}'.")
        tuning = tuning.calibrated(key, int(options[key]))
    return tuning
