"""One run of a scripted operator who follows a sensible route, over a clean link."""

import math
import random
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.link import Console, Quality
from benchmarks.rig import MODELS, Rig, model_named, site
from benchmarks.routes import random_route, random_spot
from veto_common.geometry import Floats, Pose, clamp, wrap_angle
from veto_robit.model import RobotModel
from veto_robit.safety.motion import Speed
from veto_robit.safety.settings import SafetySettings

SPAN = (4.0, 10.0)
ARRIVED = 0.25
PATIENCE_S = 120.0
CLEAN = Quality(round_trip_s=0.02)


class Trip(NamedTuple):
    map: Path
    seed: int


class Timing(NamedTuple):
    seconds: float
    """PATIENCE_S for a robot that never arrived."""
    contacts: int


class Operator:
    """Steers at a point a little way along the route, and eases off only in bends. It takes doors
    at full speed, and no notice of the gate."""

    def __init__(self, route: Floats, top: Speed) -> None:
        self._points, self._room, self._top = route[:, :2], route[:, 2], top
        self._along = np.concatenate(([0], np.cumsum(np.hypot(*np.diff(self._points, axis=0).T))))
        self._index = 0

    def stick(self, pose: Pose) -> Speed:
        window = self._points[self._index : self._index + 40]
        self._index += int(np.hypot(*(window - pose[:2]).T).argmin())
        here = self._along[self._index]
        room = self._room[self._index : self._ahead(here + 0.8) + 1].min()
        x, y = self._points[self._ahead(here + clamp(0.25 + room, 0.35, 0.7))]
        bearing = wrap_angle(math.atan2(y - pose.y, x - pose.x) - pose.yaw)
        share = clamp(1.25 - 2 * abs(bearing), 0, 1)
        return Speed(
            self._top.linear * share, clamp(2 * bearing, -self._top.angular, self._top.angular)
        )

    def _ahead(self, distance: float) -> int:
        return min(int(np.searchsorted(self._along, distance)), len(self._points) - 1)


def compare(trip: Trip) -> tuple[Timing, Timing]:
    """The same trip with braking, and without."""
    chance = random.Random(f"careful {trip.seed}")
    model, route = model_named(chance.choice(MODELS)), None
    for _ in range(100):
        start = random_spot(trip.map, model.footprint.radius + 0.15, chance)
        route = random_route(trip.map, start, model.footprint.width / 2, SPAN, chance)
        if route is not None:
            return drive(trip, model, start, route, True), drive(trip, model, start, route, False)
    raise RuntimeError(f"{trip.map} has no route of {SPAN[0]:g} m")


def drive(trip: Trip, model: RobotModel, start: Pose, route: Floats, braking: bool) -> Timing:
    rig = Rig(site(trip.map), trip.seed)
    robot = rig.add(model, start, SafetySettings(braking=braking))
    console = Console(robot, CLEAN, random.Random(trip.seed))
    operator, goal, began = (
        Operator(route, robot.robit.gate.caps.top),
        Pose(*route[-1, :2]),
        rig.now,
    )
    while robot.body.pose.distance_to(goal) > ARRIVED and rig.now - began < PATIENCE_S:
        if console.exchange(rig.now) and console.view:
            console.send(operator.stick(console.view.pose), rig.now)
        rig.step()
    return Timing(rig.now - began, robot.body.contacts)
