import math

import numpy as np
import pytest

from veto_common.geometry import Pose, wrap_angle
from veto_mapping.matching.search import Pyramid

CELL = 0.1
ORIGIN = Pose(-3.0, 5.0, 0.4)


def scattered(seed, shape=(120, 150)):
    return np.random.default_rng(seed).random(shape) < 0.004


def seen_from(occupied, pose, within=5.0):
    rows, columns = np.nonzero(occupied)
    hits = pose.inverse().apply(ORIGIN.apply((np.column_stack((columns, rows)) + 0.5) * CELL))
    return hits[np.hypot(*hits.T) < within]


def assert_near(found, pose):
    assert found.distance_to(pose) < 0.15
    assert abs(wrap_angle(found.yaw - pose.yaw)) < 0.04


@pytest.mark.parametrize("seed", range(5))
def test_finds_a_pose_anywhere(seed):
    occupied = scattered(seed)
    pose = ORIGIN.compose(Pose(*np.random.default_rng(seed).uniform((0, 0, -3), (15, 12, 3))))
    (best,) = Pyramid(occupied, CELL, ORIGIN).search(seen_from(occupied, pose, 7), None)
    assert_near(best.pose, pose)
    assert best.score > 0.8


def test_looks_only_within_reach():
    occupied, pose = scattered(1), ORIGIN.compose(Pose(7, 6, 1))
    pyramid, hits = Pyramid(occupied, CELL, ORIGIN), seen_from(occupied, pose)
    guess = pose.compose(Pose(1.0, -0.5, 0.3))
    assert_near(pyramid.search(hits, guess, 1.5, 0.4)[0].pose, pose)
    assert pyramid.search(hits, guess, 0.3, 0.4, min_score=0.6) == []
    assert pyramid.search(hits, guess, 1.5, 0.1, min_score=0.6) == []


def test_gives_each_look_alike_once_and_only_where_the_robot_may_be():
    room = np.pad(scattered(2, (100, 100)), 30)
    twins = np.hstack((room, room))
    poses = [ORIGIN.compose(Pose(x, 8, 2)) for x in (8, 24)]
    hits = seen_from(twins, poses[0])
    found = Pyramid(twins, CELL, ORIGIN).search(hits, None, math.inf, count=5, margin=0.15)
    assert len(found) == 2
    for pose in poses:
        assert_near(min((c.pose for c in found), key=pose.distance_to), pose)
    right = np.hstack((np.zeros_like(room), np.ones_like(room)))
    (only,) = Pyramid(twins, CELL, ORIGIN, right).search(hits, None, count=5, margin=0.15)
    assert_near(only.pose, poses[1])
