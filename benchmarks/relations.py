"""A trajectory's error against a log's relations: true poses of one scan as seen from another."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from veto_common.errors import InputError
from veto_common.geometry import Floats, Pose, wrap_angle

SAME_STAMP_S = 1e-4
COLUMNS = "t1 t2 x y z roll pitch yaw"


class Score(NamedTuple):
    metres: float
    degrees: float
    """Both are mean absolute errors."""
    matched: int


def read_relations(path: Path) -> Floats:
    try:
        table = np.loadtxt(path, ndmin=2)
    except (OSError, EOFError, ValueError) as error:
        raise InputError(path, f"cannot be read ({error}).") from None
    if table.shape[1] != len(COLUMNS.split()):
        raise InputError(path, f"each line must read '{COLUMNS}'.")
    return table


def score(stamps: Sequence[float], poses: Sequence[Pose], relations: Floats) -> Score:
    """A relation counts only if there is a pose at both of its stamps."""
    times = np.array(stamps)
    errors = []
    for start, end, x, y, *_, yaw in relations.tolist():
        first, second = (int(np.abs(times - stamp).argmin()) for stamp in (start, end))
        if max(abs(times[first] - start), abs(times[second] - end)) <= SAME_STAMP_S:
            found = poses[second].relative_to(poses[first])
            errors.append((found.distance_to(Pose(x, y)), abs(wrap_angle(found.yaw - yaw))))
    metres, radians = np.mean(errors, axis=0).tolist() if errors else (math.nan, math.nan)
    return Score(metres, math.degrees(radians), len(errors))
