"""How wrong simulated sensors are. Each figure is a standard deviation."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Noise:
    laser_m: float = 0.008
    sonar_m: float = 0.01
    distance_scale: float = 0.008
    """This and the next two are drawn once for each robot, like the size of its tyres."""
    turn_scale: float = 0.01
    veer_rad_per_m: float = 0.004
    slip: float = 0.004
    """Of distance and of heading, growing with the root of the metres and radians driven."""


REALISTIC = Noise()
EXACT = Noise(0.0, 0.0, 0.0, 0.0, 0.0, 0.0)
