"""How a scripted operator drives: by hand, along a planned path, to the nearest target."""

import asyncio
import contextlib
import math
import random
import time

import numpy as np

from veto_bringup.study.settings import Setting
from veto_common.geometry import Floats, Pose, clamp
from veto_mapping.planning.planner import NoPathError, Planner
from veto_teleop_vr import protocol
from veto_teleop_vr.client import COMMAND_PERIOD_S, INTERRUPTIONS, Client, LabError

LOOK_AHEAD = 6
"""Waypoints."""
STUCK_S, BACKING_S = 2.0, 1.2


class Driver:
    def __init__(self, setting: Setting, sees_zones: bool, dice: random.Random) -> None:
        building = setting.building
        self._footprint = setting.robot.model.footprint
        self._planner = Planner(building.grid, building.zones if sees_zones else ())
        shares = np.linspace(0, 1, 12)[:, None, None]
        edges = [box + shares * (np.roll(box, 1, axis=0) - box) for box in building.unmapped]
        self._obstacles: Floats = np.reshape(edges, (-1, 2))
        self._speed = dice.uniform(0.45, 0.75)
        self._goal: protocol.Place | None = None
        self._path: Floats = np.empty((0, 2))
        self._moved_at, self._backs_until = math.inf, 0.0

    def steer(self, state: protocol.State, targets: list[protocol.Place]) -> tuple[float, float]:
        pose, now = Pose(state.x, state.y, state.yaw), time.monotonic()
        if abs(state.linear) + abs(state.angular) > 0.03 or self._moved_at > now:
            self._moved_at = now
        if state.bumpers or now - self._moved_at > STUCK_S:
            self._backs_until, self._moved_at, self._goal = now + BACKING_S, now, None
        if now < self._backs_until:
            return -0.2, 0.0
        if self._goal not in targets:
            self._plan(pose, min(targets, key=lambda t: math.dist((t.x, t.y), pose[:2])))
        nearest = np.hypot(*(self._path[: 3 * LOOK_AHEAD] - pose[:2]).T).argmin()
        self._path = self._path[nearest:]
        ahead, left = pose.inverse().apply(self._path[: LOOK_AHEAD + 1])[-1]
        bearing = math.atan2(left, ahead)
        return self._speed * clamp(1 - abs(bearing) / 0.9, 0, 1), clamp(1.6 * bearing, -0.9, 0.9)

    def _plan(self, pose: Pose, goal: protocol.Place) -> None:
        self._goal, self._path = goal, np.array([(goal.x, goal.y)])
        size = self._footprint.width / 2, self._footprint.radius
        with contextlib.suppress(NoPathError):
            self._path = self._planner.plan(pose, (goal.x, goal.y), *size, self._obstacles)


async def drive_trial(lab: Client, setting: Setting, dice: random.Random) -> None:
    """Until the trial is over. On the ROV display it is not told of the zones."""
    driver, pressed_at, robot = None, 0.0, setting.robot.name
    while (trial := lab.newest(protocol.Trial)) and trial.phase in ("running", "paused"):
        driver = driver or Driver(setting, trial.display != "rov", dice)
        state, targets = lab.live_state(robot), [t for t in trial.targets if t.kind != "found"]
        if robot not in lab.robots or lab.robots[robot].driver_id != lab.operator_id:
            pressed_at = 0.0
            with contextlib.suppress(LabError):
                await lab.take(robot)
        elif not state or not targets or (pressed_at and state.hold in INTERRUPTIONS):
            pressed_at = 0.0
            await lab.send(protocol.Drive(robot, 0.0, 0.0, False, 0.0, 0.0))
            await asyncio.sleep(0.5)
        else:
            pressed_at = pressed_at or state.beacon
            speeds = driver.steer(state, targets)
            await lab.send(protocol.Drive(robot, *speeds, True, pressed_at, state.beacon))
        await asyncio.sleep(COMMAND_PERIOD_S)
