"""How the mapper has moved the poses that it once gave."""

import math
from typing import Any

import numpy as np

from veto_common.geometry import Floats, Pose

LEVER_M = 3.0


def corrections_in(message: Any) -> dict[str, Floats]:
    """For each robot, rows of a stamp, and the x, y and yaw that hold from then on."""
    rows = np.reshape(message.rows[: len(message.rows) // 5 * 5], (-1, 5))
    return {name: rows[rows[:, 0] == number, 1:] for number, name in enumerate(message.robots)}


def correction_at(rows: Floats, stamp: float) -> Pose | None:
    """None for a stamp from before this mapper began."""
    at = int(np.searchsorted(rows[:, 0], stamp, "right"))
    return Pose(*rows[at - 1, 1:].tolist()) if at else None


def gap_between(camera: Pose, one: Pose, other: Pose) -> float:
    """About how far apart two corrections put what that camera saw."""
    change = one.compose(camera).relative_to(other.compose(camera))
    return math.hypot(change.x, change.y) + LEVER_M * abs(change.yaw)
