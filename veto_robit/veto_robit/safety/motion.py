"""What the gate deals in: speeds, and reasons for holding them back."""

import math
from typing import NamedTuple


class Speed(NamedTuple):
    linear: float = 0.0
    angular: float = 0.0

    def scaled(self, factor: float) -> "Speed":
        return Speed(self.linear * factor, self.angular * factor)

    def capped(self, top: "Speed") -> "Speed":
        """Slowed along the same arc until neither part is above `top`."""
        return self.scaled(
            1 / max(1, abs(self.linear) / top.linear, abs(self.angular) / top.angular)
        )

    @property
    def is_finite(self) -> bool:
        return math.isfinite(self.linear) and math.isfinite(self.angular)


STILL = Speed()


class Hold(NamedTuple):
    """Why the robot does less than it is told to."""

    code: str
    detail: str
