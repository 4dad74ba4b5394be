"""One laser scan of one robot, whatever it was read from."""

from dataclasses import dataclass

from veto_common.geometry import Pose
from veto_common.readings import Fan


@dataclass(frozen=True, eq=False)
class Scan:
    stamp: float
    """Seconds, as recorded. Scans come in the order they were taken, whatever their stamps say."""
    fan: Fan
    odom: Pose | None
    """base_link by the wheels; None where there is no odometry."""
    robot: str = ""
    odom_epoch: int = 0
    """Changes when the odometry starts again from a new origin."""
