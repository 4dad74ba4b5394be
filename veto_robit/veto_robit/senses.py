"""The newest of everything that a robot has sensed, and where that puts it in the map."""

import math
import secrets

import numpy as np

from veto_common.geometry import Floats, Mount, Pose
from veto_common.places import LOST_BELOW
from veto_common.readings import SONAR_COLUMNS, Fan
from veto_robit.driver import Battery, Bumpers, Located, Odometry, Reading, Scan, Sonar
from veto_robit.model import LaserMount, RobotModel

SONAR_LIFE_S = 1.0
LOCALIZATION_LIFE_S = 2.0


class Senses:
    def __init__(self, model: RobotModel, start: Pose) -> None:
        self._model = model
        self.odometry = Odometry(Pose(), 0.0, 0.0)
        self.odometry_at = -math.inf
        self.odom_epoch = 0
        self.fan: Fan | None = None
        self.fan_odom = Pose()
        self.fan_at = self.usable_fan_at = -math.inf
        self.bumps = 0
        self.bumpers = Bumpers((), ())
        self.battery = Battery()
        self._sonar = np.array([(*mount, math.inf) for mount in model.sonars], dtype=np.float64)
        self._sonar = self._sonar.reshape(-1, SONAR_COLUMNS)
        self._sonar_at = np.full(len(model.sonars), -math.inf)
        self.map_from_odom = start
        self._confidence = 0.0
        self._localized_at = self._located_itself_at = -math.inf

    @property
    def pose(self) -> Pose:
        return self.map_from_odom.compose(self.odometry.pose)

    def take(self, reading: Reading, now: float) -> None:
        match reading:
            case Odometry() if math.isfinite(sum(reading.pose) + reading.linear + reading.angular):
                if not self.odom_epoch:
                    self.odom_epoch = 1 + secrets.randbelow(2**31)
                    self.map_from_odom = self.map_from_odom.compose(reading.pose.inverse())
                self.odometry, self.odometry_at = reading, now
            case Scan():
                self.fan = flatten(
                    reading, reading.mount or self._model.laser or LaserMount(Mount())
                )
                self.fan_odom, self.fan_at = reading.taken_at or self.odometry.pose, now
                if not np.isnan(self.fan.ranges).all():
                    self.usable_fan_at = now
            case Sonar():
                for index, distance in reading.ranges.items():
                    if 0 <= index < len(self._sonar):
                        self._sonar[index, 4], self._sonar_at[index] = distance, now
            case Bumpers():
                was_pressed = any(self.bumpers.front + self.bumpers.rear)
                self.bumps += any(reading.front + reading.rear) and not was_pressed
                self.bumpers = reading
            case Located():
                self._located_itself_at = -math.inf
                self.localize(reading.map_from_odom, self.odom_epoch, reading.confidence, now)
                self._located_itself_at = now
            case Battery():
                self.battery = reading

    def localize(self, map_from_odom: Pose, epoch: int, confidence: float, now: float) -> None:
        valid = epoch == self.odom_epoch and all(map(math.isfinite, map_from_odom))
        if valid and not self.localizes_itself(now):
            self.map_from_odom = map_from_odom
            self._confidence, self._localized_at = confidence, now

    def localizes_itself(self, now: float) -> bool:
        return now - self._located_itself_at < LOCALIZATION_LIFE_S / 2

    def is_localized(self, now: float) -> bool:
        return now - self._localized_at < LOCALIZATION_LIFE_S

    def confidence(self, now: float) -> float:
        return self._confidence if self.is_localized(now) else 0.0

    def is_lost(self, now: float) -> bool:
        """The localiser does not believe its own answer. A robot with no laser has only ever its
        odometry to go by, and is not called lost for that."""
        judged = self.fan is not None or self.localizes_itself(now)
        return judged and self.is_localized(now) and not self._confidence >= LOST_BELOW

    def sonar(self, now: float) -> Floats:
        """Rows of x, y, z, yaw and range, for the transducers that report."""
        rows: Floats = self._sonar[now - self._sonar_at < SONAR_LIFE_S]
        return rows

    def sonar_failed(self, now: float) -> bool:
        """It has reported before, and does so no longer."""
        return bool(SONAR_LIFE_S <= now - self._sonar_at.max(initial=-math.inf) < math.inf)


def flatten(scan: Scan, laser: LaserMount) -> Fan:
    ranges = np.array(scan.ranges, dtype=np.float64)
    ranges[ranges > scan.range_max] = np.inf
    # REP 117: too close is still a hit, and a finite value under the minimum is no reading.
    too_close = np.isneginf(ranges)
    ranges[ranges < max(scan.range_min, 1e-3)] = np.nan
    ranges[too_close] = scan.range_min
    sense = -1 if laser.flipped else 1
    x, y, z, yaw = laser.mount
    return Fan(x, y, z, yaw + sense * scan.angle_min, sense * scan.angle_step, ranges)
