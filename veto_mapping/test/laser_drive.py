"""A robot with drifting odometry and a noisy laser, driven through a grid."""

import math
from dataclasses import dataclass

import numpy as np

from veto_common.geometry import Pose, wrap_angle
from veto_common.readings import Fan
from veto_mapping.localization.tracker import Tracker
from veto_mapping.maps.building import Grid

ANGLES = np.radians(np.arange(-90, 91))
MOUNT = Pose(0.1, 0.0, 0.0)
STEP_S = 0.1


def scan(world: Grid, pose: Pose, random: np.random.Generator, reach: float = 12.0) -> Fan:
    laser = pose.compose(MOUNT)
    steps = np.arange(0.05, reach, 0.02)
    x = laser.x + steps * np.cos(laser.yaw + ANGLES)[:, None]
    y = laser.y + steps * np.sin(laser.yaw + ANGLES)[:, None]
    hit = world.values_at(np.column_stack((x.ravel(), y.ravel()))).reshape(x.shape) == 100
    ranges = np.where(hit.any(axis=1), steps[hit.argmax(axis=1)], np.inf)
    ranges += random.normal(0, 0.01, len(ranges))
    return Fan(MOUNT.x, MOUNT.y, 0.3, ANGLES[0], math.radians(1), ranges)


@dataclass
class Errors:
    position: np.ndarray
    heading: np.ndarray
    odometry: np.ndarray


def wander(world: Grid, surfaces, start: Pose, guess: Pose, steps: int, seed: int = 0) -> Errors:
    """Drive at up to 0.8 m/s, turning from obstacles; odometry is 3 % long and pulls 1.5 deg/m."""
    random = np.random.default_rng(seed)
    truth, odom = start, Pose()
    tracker = Tracker(guess, odom, 0)
    rows = []
    for step in range(steps):
        fan = scan(world, truth, random)
        tracker.move(odom, 0)
        tracker.see(surfaces, [fan])
        turned = abs(wrap_angle(tracker.pose.yaw - truth.yaw))
        rows.append(
            (tracker.pose.distance_to(truth), turned, start.compose(odom).distance_to(truth))
        )
        near = fan.hits(1.0)
        ahead = truth.apply(np.array([(0.5, 0.0)]))
        blocked = (np.abs(near[:, 1]) < 0.3).any() or world.values_at(ahead)[0] != 0
        linear, angular = (0.0, 1.0) if blocked else (0.8, 0.15 * math.cos(step / 12))
        truth = truth.advance(linear, angular, STEP_S)
        slip = random.normal(0, 0.01, 2)
        odom = odom.advance(
            linear * 1.03 + slip[0], angular * 1.03 + linear * math.radians(1.5) + slip[1], STEP_S
        )
    return Errors(*np.array(rows).T)
