"""The real driver on the emulated firmware, on the simulation's clock."""

import os
from contextlib import suppress

import numpy as np
import pytest

from veto_common.geometry import Pose
from veto_common.health import Level
from veto_robit.driver import DriverSetup, Motion, Odometry, Scan
from veto_robit.model import load_model
from veto_robit_aria.driver import AriaDriver
from veto_sim.cable import Cable
from veto_sim.noise import EXACT
from veto_sim.simulation import Simulation

START = Pose(2, 1, 0.3)


class Rig:
    def __init__(self, room, model="patrolbot"):
        self.model = load_model(model)
        self.simulation = Simulation(room, noise=EXACT)
        self.robot = self.simulation.add_robot("rosie", self.model, START)
        self.body = self.robot.body
        self.start_driver()
        self.run(1)
        assert self.driver.health().level == Level.OK

    def start_driver(self):
        self.cable = Cable(self.simulation, "rosie")
        self.driver = AriaDriver(DriverSetup("rosie", self.model), self.cable)

    def run(self, seconds, speed=None):
        readings = []
        for _ in range(round(seconds * 50)):
            readings += self.driver.poll(self.simulation.now)
            if speed:
                self.driver.move(Motion(*speed, self.driver.model.limits))
            self.simulation.step(0.02)
        return readings

    def assert_recovers_without_moving(self):
        stood = self.body.pose
        readings = self.run(8)
        assert self.driver.health().level == Level.OK
        assert self.body.pose == stood
        readings += self.run(1, (0.3, 0))
        assert self.body.linear == 0.3
        return readings


def poses(readings):
    return [reading.pose for reading in readings if isinstance(reading, Odometry)]


@pytest.fixture
def driving(room):
    rig = Rig(room)
    rig.readings = rig.run(2, (0.5, 0.2))
    assert rig.body.linear == 0.5
    return rig


def test_odometry_follows_the_truth_at_the_faster_baud_rate(driving):
    odometry = poses(driving.run(2, (0, 0)))[-1]
    assert START.compose(odometry) == pytest.approx(driving.body.pose, abs=0.002)
    assert (driving.robot.baud, driving.robot.watchdog_stops) == (38400, 0)


@pytest.mark.parametrize("model", ["patrolbot", "peoplebot", "p3dx", "p3at"])
def test_scans_land_on_the_walls_through_the_lasers_frame(room, model):
    rig = Rig(room, model)
    readings = [each for each in rig.run(2, (0.4, 0.5)) if isinstance(each, Odometry | Scan)]
    assert [type(each) for each in readings] == [Odometry, Scan] * 20
    odometry, scan = readings[-2:]
    angles = scan.angle_min + scan.angle_step * np.arange(len(scan.ranges))
    points = np.column_stack((np.cos(angles), np.sin(angles))) * scan.ranges[:, None]
    rolled = points * (1, -1) if rig.model.laser.flipped else points
    x, y = START.compose(odometry.pose).compose(rig.model.laser.mount.pose).apply(rolled).T
    assert np.abs([x, x - 8, y, y - 5]).min(axis=0).max() < 0.01


@pytest.mark.parametrize("seconds", [0.9, 0.96, 1.0, 1.9, 2.5, 3.45, 6.0])
def test_a_pulled_cable(driving, seconds):
    driving.cable.plugged_in = False
    driving.run(seconds, (0.5, 0.2))
    assert (driving.driver.health().level, driving.body.linear) == (Level.ERROR, 0)
    driving.cable.plugged_in = True
    driving.assert_recovers_without_moving()


def test_a_driver_that_died_left_the_link_open_at_the_faster_rate(driving):
    driving.simulation.step(1)
    assert (driving.body.linear, driving.robot.is_open) == (0, True)
    driving.start_driver()
    driving.assert_recovers_without_moving()


@pytest.mark.parametrize("pause", [1.0, 1.03, 1.06])
def test_a_driver_that_died_left_the_link_open_at_the_first_rate(driving, pause):
    driving.robot.baud = 9600
    driving.simulation.step(pause)
    driving.start_driver()
    driving.assert_recovers_without_moving()


@pytest.mark.parametrize("seconds", [0.8, 5])
def test_a_driver_that_was_frozen(driving, seconds):
    driving.simulation.step(seconds)
    driving.assert_recovers_without_moving()


def test_odometry_is_continuous_over_a_reboot(driving):
    driving.robot.reboot()
    readings = driving.readings + driving.run(0.5) + driving.assert_recovers_without_moving()
    assert np.abs(np.diff(poses(readings), axis=0)).max() < 0.06


def test_the_emergency_stop(driving):
    driving.robot.emergency_stop = True
    driving.run(2, (0.5, 0))
    health = driving.driver.health()
    assert (health.level, driving.body.linear) == (Level.ERROR, 0)
    assert "emergency stop is pressed" in health.message
    driving.robot.emergency_stop = False
    driving.assert_recovers_without_moving()


def test_a_crash_is_a_warning_so_that_the_robot_can_back_away(room):
    rig = Rig(room)
    rig.run(9, (1, 0))
    health = rig.driver.health()
    assert health.level == Level.WARN
    assert health.message == "A front bumper is pressed. Both wheels are stalled."
    rig.run(1, (-0.3, 0))
    assert rig.driver.health().level == Level.OK


def test_over_a_pseudo_terminal(room, wait_until):
    simulation, model = Simulation(room), load_model("peoplebot")
    robot = simulation.add_robot("piper", model, START)
    ours, theirs = os.openpty()
    os.set_blocking(ours, False)
    driver = AriaDriver(DriverSetup("piper", model, {"port": os.ttyname(theirs)}))

    def has_moved():
        for _ in range(5):
            readings = driver.poll(simulation.now)
            driver.move(Motion(0.5, 0, driver.model.limits))
            with suppress(BlockingIOError):
                robot.receive(os.read(ours, 4096), simulation.now)
            simulation.step(0.02)
            os.write(ours, robot.take_output())
            if any(pose.x > 0.2 for pose in poses(readings)):
                return True
        return False

    wait_until(has_moved, "the robot to move")
    assert driver.health().values["baud"] == robot.baud == 38400
    os.close(ours)
    os.close(theirs)
    driver.poll(simulation.now + 1)
    assert driver.health().level == Level.ERROR
    driver.close()
