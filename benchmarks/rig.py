"""Whole robots on simulated time: firmware, the real driver, the real gate, the real localiser."""

import functools
from pathlib import Path
from typing import NamedTuple

from veto_common.geometry import Pose
from veto_mapping.localization.surface_map import SurfaceMap
from veto_mapping.localization.tracker import Tracker
from veto_mapping.maps.building import BuildingMap
from veto_mapping.maps.load import load_map
from veto_robit.driver import DriverSetup
from veto_robit.model import RobotModel, load_model
from veto_robit.robit import PERIOD_S, Robit
from veto_robit.safety.settings import SafetySettings
from veto_robit_aria.driver import AriaDriver
from veto_sim.cable import Cable
from veto_sim.simulation import Simulation

MODELS = ("patrolbot", "peoplebot", "p3dx", "p3at")
CONNECT_PATIENCE_S = 10.0
SEARCH_SLICES = 20
"""For each scan of a lost robot."""

model_named = functools.cache(load_model)


class Site(NamedTuple):
    building: BuildingMap
    surfaces: SurfaceMap


@functools.cache
def site(path: Path) -> Site:
    building = load_map(path)
    return Site(building, SurfaceMap(building.grid))


class Robot:
    def __init__(
        self, rig: "Rig", name: str, model: RobotModel, start: Pose, settings: SafetySettings
    ) -> None:
        self.body = rig.simulation.add_robot(name, model, start).body
        driver = AriaDriver(DriverSetup(name, model), Cable(rig.simulation, name))
        self.robit = Robit(driver, settings, start, rig.now)
        self.robit.gate.guard.zones.replace(rig.site.building.zones)
        self._surfaces = rig.site.surfaces
        self._tracker = Tracker(start, Pose(), 0)
        self._fix: tuple[Pose, int, float] | None = None

    def step(self, now: float) -> None:
        senses = self.robit.senses
        self.robit.step(now)
        if senses.fan is not None and senses.fan_at == now:
            # Each fix takes effect a scan later, as it does over ROS at worst.
            if self._fix:
                senses.localize(*self._fix, now)
            self._tracker.move(senses.fan_odom, senses.odom_epoch)
            self._tracker.see(self._surfaces, [senses.fan])
            for _ in range(SEARCH_SLICES):
                self._tracker.search(self._surfaces)
            self._fix = self._tracker.map_from_odom, senses.odom_epoch, self._tracker.confidence


class Rig:
    def __init__(self, where: Site, seed: int) -> None:
        self.site = where
        self.simulation = Simulation(where.building, seed)
        self.robots: list[Robot] = []

    @property
    def now(self) -> float:
        return self.simulation.now

    def add(self, model: RobotModel, start: Pose, settings: SafetySettings | None = None) -> Robot:
        """Returns once the robot is connected and localised."""
        robot = Robot(self, f"robot{len(self.robots)}", model, start, settings or SafetySettings())
        self.robots.append(robot)
        deadline = self.now + CONNECT_PATIENCE_S
        while robot.robit.decision.halted or not robot.robit.senses.is_localized(self.now):
            if self.now > deadline:
                raise RuntimeError(f"the robot did not start: {robot.robit.decision.hold}")
            self.step()
        return robot

    def step(self) -> None:
        self.simulation.step(PERIOD_S)
        for robot in self.robots:
            robot.step(self.now)
