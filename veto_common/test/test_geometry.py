import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from veto_common.geometry import Pose

poses = st.builds(Pose, st.floats(-50, 50), st.floats(-50, 50), st.floats(-3, 3))


@given(poses, poses)
def test_relative_to_undoes_compose(origin, pose):
    assert origin.compose(pose).relative_to(origin) == pytest.approx(pose, abs=1e-9)


@given(poses, poses)
def test_points_move_as_poses_do(origin, pose):
    assert origin.apply(np.array([pose[:2]]))[0] == pytest.approx(origin.compose(pose)[:2])


def test_a_quarter_circle_to_the_left():
    assert Pose().advance(math.pi / 2, math.pi / 2, 1) == pytest.approx((1, 1, math.pi / 2))
