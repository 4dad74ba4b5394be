"""Reads the robot's odometry, scans, battery and own localisation."""

import math
from dataclasses import replace
from typing import Any

from nav_msgs.msg import Odometry as OdometryMessage
from sensor_msgs.msg import BatteryState, LaserScan

from veto_common.ros import convert, topics
from veto_common.ros.node import VetoNode
from veto_common.ros.tf_buffer import TransformError
from veto_robit.driver import Battery, Located, Odometry, Reading, Scan
from veto_robit.model import RobotModel
from veto_robit.ros_driver import scans
from veto_robit.ros_driver.feed import Arrival, Feed
from veto_robit.ros_driver.frames import Fix
from veto_robit.ros_driver.odometer import Odometer
from veto_robit.ros_driver.tf_feed import TfFeed
from veto_robit.ros_driver.wiring import Wiring

FIX_PERIOD_S = 0.1
EDGE_LIFE_S = 1.5
BATTERY_LIFE_S = 30.0


class Sensing:
    def __init__(self, node: VetoNode, wiring: Wiring, model: RobotModel, life_s: float) -> None:
        self._wiring = wiring
        self._model = model
        self._life_s = life_s
        self.odom = Feed(node, wiring.odom, OdometryMessage, life_s)
        self.scan = Feed(node, wiring.scan, LaserScan, life_s)
        self.tf = TfFeed(node, wiring)
        self._battery = node.inbox(replace(topics.BATTERY, name=wiring.battery))
        self.odometer = Odometer(model.limits)
        self.fix: Fix | None = None
        self._restarts = 0
        self._fixed_at = self._scanned_at = -math.inf
        self._battery_at = math.inf
        self._odometry_fault = self._scan_fault = self.warning = ""

    @property
    def localizes_itself(self) -> bool:
        return self.fix is not None and not self.fix.static and self._wiring.localization == "auto"

    def survey(self) -> None:
        for feed in (self.odom, self.scan, self.tf):
            feed.survey()

    def read(self, now: float) -> list[Reading]:
        self.tf.read(now)
        odometry = self._read_odometry(now)
        readings = (odometry, odometry and self._locate(now), self._read_scan(now))
        return [reading for reading in (*readings, self._read_battery(now)) if reading]

    def trouble(self, now: float) -> str:
        if frame := self.tf.frames.clash():
            return (
                f"The robot's frame '{frame}' is also VETO's for a robot named "
                f"{self._wiring.name}; give the robot another name in the lab file."
            )
        if trouble := self.odom.trouble(now) or self._odometry_fault or self.scan.trouble(now):
            return trouble
        # One bad scan among good ones is no reason to stop.
        if now - self._scanned_at > self._life_s:
            return self._scan_fault or f"Waiting for a scan on {self.scan.topic}."
        return ""

    def _read_odometry(self, now: float) -> Odometry | None:
        arrivals = self.odom.read()
        if self._restarts != self.odom.restarts:
            self._restarts = self.odom.restarts
            self.odometer.restart()
        newest = None
        for message, stamp, fresh in arrivals:
            self.tf.frames.note_odometry(message)
            twist = message.twist.twist
            raw = Odometry(convert.pose_from(message.pose.pose), twist.linear.x, twist.angular.z)
            if not math.isfinite(sum(raw.pose) + raw.linear + raw.angular):
                self._odometry_fault = f"The odometry on {self.odom.topic} is not a number."
                continue
            self._odometry_fault = ""
            odometry = self.odometer.take(raw, stamp, now)
            newest = odometry if fresh else newest
        return newest

    def _locate(self, now: float) -> Located | None:
        if now - self._fixed_at < FIX_PERIOD_S:
            return None
        self._fixed_at = now
        self.fix = self.tf.frames.fix(self.odometer, now - max(EDGE_LIFE_S, self._life_s))
        return Located(self.fix.map_from_odom) if self.fix and self.localizes_itself else None

    def _read_scan(self, now: float) -> Scan | None:
        fresh = [arrival for arrival in self.scan.read() if arrival.fresh]
        if not fresh or not self.tf.frames.base:
            return None
        try:
            scan = self._placed(fresh[-1])
        except scans.ScanError as error:
            self._scan_fault = f"The scan on {self.scan.topic} {error}."
        except TransformError as error:
            self._scan_fault = f"The laser cannot be placed: {self.tf.topics[1]} has {error}."
        else:
            self._scanned_at, self._scan_fault = now, ""
            return scan
        return None

    def _placed(self, arrival: Arrival) -> Scan:
        self.tf.frames.note_scan(arrival.message)
        scan = scans.read_scan(arrival.message)
        oddity = scans.oddity(scan, arrival.message.angle_max)
        self.warning = f"The scan on {self.scan.topic} {oddity}." if oddity else ""
        # The beams of one sweep are taken at different times; its middle is the best one guess.
        sweep_s = arrival.message.time_increment * len(scan.ranges)
        middle = arrival.stamp + (sweep_s / 2 if 0 < sweep_s < 1 else 0.0)
        scan = replace(scan, taken_at=self.odometer.pose_at(middle))
        try:
            return scans.mounted(scan, self.tf.frames.laser_mount().matrix)
        except TransformError as error:
            if self._model.laser is None:
                raise
            self.warning = f"Using the model's laser mount: {self.tf.topics[1]} has {error}."
            return replace(scan, mount=self._model.laser)

    def _read_battery(self, now: float) -> Battery | None:
        if messages := self._battery.drain():
            self._battery_at = now
            return _battery(messages[-1])
        if now - self._battery_at > BATTERY_LIFE_S:
            self._battery_at = math.inf
            return Battery()
        return None


def _battery(message: Any) -> Battery:
    # Some bases send per cent, and a little over 100 when full.
    charge = message.percentage / 100 if message.percentage > 1.2 else message.percentage
    return Battery(
        message.voltage,
        min(charge, 1.0) if charge >= 0 else math.nan,
        message.power_supply_status == BatteryState.POWER_SUPPLY_STATUS_CHARGING,
    )
