"""The tf buffer, fed with real messages."""

import math

import numpy as np
import pytest

pytest.importorskip("tf2_msgs")

from builtin_interfaces.msg import Time
from tf2_msgs.msg import TFMessage

from veto_common.geometry import Pose
from veto_common.ros import convert
from veto_common.ros.tf_buffer import TfBuffer, TransformError


def edge(parent, child, pose, z=0.0, roll=0.0, at=0.0):
    stamp = Time(sec=int(at), nanosec=round(at % 1 * 1e9))
    return TFMessage(transforms=[convert.transform(stamp, parent, child, pose, z, roll)])


def test_a_chain_is_followed_up_and_down_in_3d():
    buffer = TfBuffer()
    buffer.take(edge("base", "/mast", Pose(1, 0, math.pi / 2), 1.0, math.pi), 0, static=True)
    buffer.take(edge("mast", "laser", Pose(0.5, 0.2, 0), 0.1), 0, static=True)
    buffer.take(edge("base", "bumper", Pose(2, 0, 0)), 0, static=True)
    found = buffer.lookup("bumper", "laser")
    assert found.matrix @ (1, 0, 0, 1) == pytest.approx((-0.8, 1.5, 0.9, 1))
    assert buffer.lookup("laser", "bumper").matrix @ found.matrix == pytest.approx(np.eye(4))
    assert (found.stamp, found.heard_at) == (math.inf, math.inf)
    assert buffer.lookup("other", "other").pose == Pose()


def test_moving_edges_are_interpolated_the_short_way_and_held_at_the_ends():
    buffer = TfBuffer()
    buffer.take(edge("odom", "base", Pose(0, 0, 3.0), at=10), 1)
    buffer.take(edge("odom", "base", Pose(2, 0, -3.0), at=11), 2)
    middle = buffer.lookup("odom", "base", 10.5)
    assert (middle.pose.x, abs(middle.pose.yaw)) == pytest.approx((1, math.pi))
    assert (middle.stamp, middle.heard_at) == (11, 2)
    assert [buffer.lookup("odom", "base", at).pose.x for at in (5, 20)] == pytest.approx([0, 2])


def test_jitter_is_ignored_and_a_clock_that_is_set_back_starts_afresh():
    buffer = TfBuffer()
    for now, (x, at) in enumerate([(1, 100.0), (2, 99.999), (3, 100.0)]):
        buffer.take(edge("odom", "base", Pose(x), at=at), now)
    found = buffer.lookup("odom", "base")
    assert (found.pose.x, found.heard_at) == (1, 0)
    buffer.take(edge("odom", "base", Pose(4), at=5), 9)
    assert buffer.lookup("odom", "base").pose.x == 4


def test_what_is_missing_is_named():
    buffer = TfBuffer()
    for parent, child in ("ab", "cd", "xy", "yx"):
        buffer.take(edge(parent, child, Pose()), 0)
    buffer.take(edge("a", "laser", Pose(math.nan)), 0)
    for source, why in (("laser", "'laser' is not in tf"), ("d", "separate trees"), ("x", "loop")):
        with pytest.raises(TransformError, match=why):
            buffer.lookup("b", source)
