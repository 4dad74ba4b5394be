"""A 12 V battery that runs down. An empty one still drives the robot."""

IDLE_LIFE_S = 24 * 3600
RANGE_M = 20_000
EMPTY_VOLTS, LOW_VOLTS, FULL_VOLTS = 11.2, 11.5, 13.0


class Battery:
    def __init__(self) -> None:
        self.charge = 1.0

    @property
    def volts(self) -> float:
        return EMPTY_VOLTS + (FULL_VOLTS - EMPTY_VOLTS) * self.charge

    def drain(self, seconds: float, metres: float) -> None:
        self.charge = max(0.0, self.charge - seconds / IDLE_LIFE_S - metres / RANGE_M)
