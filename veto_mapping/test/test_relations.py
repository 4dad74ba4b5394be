"""The measure behind `veto bench slam`."""

import math
from pathlib import Path

import numpy as np
import pytest

from veto_common.geometry import Pose


def test_the_error_is_that_of_relative_poses(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2])
    from benchmarks.relations import score

    poses = [Pose(5, 5, math.pi / 2), Pose(5, 7, -math.pi + 0.1), Pose()]
    relations = [
        (20, 10.00005, 2, 0.3, 0, 0, 0, math.pi / 2),
        (30, 30, 0, 0.1, 0, 0, 0, math.tau),
        (20, 25, 9, 9, 0, 0, 0, 1),
    ]
    result = score([20, 10, 30], poses, np.array(relations))
    assert result == pytest.approx((0.2, math.degrees(0.05), 2))
