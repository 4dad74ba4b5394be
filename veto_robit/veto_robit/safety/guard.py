"""What the robot's senses have to say about a command: staleness, bumpers, obstacles, zones,
tracked people, and overhangs."""

import numpy as np

from veto_common.geometry import Floats, Pose
from veto_common.places import LOST_BELOW
from veto_robit.model import RobotModel
from veto_robit.safety import overhangs
from veto_robit.safety.brake import Brake, Hindrance
from veto_robit.safety.bystanders import BLIND, BLIND_SPEED, Bystanders
from veto_robit.safety.caps import restrain
from veto_robit.safety.motion import STILL, Hold, Speed
from veto_robit.safety.settings import SafetySettings
from veto_robit.safety.surroundings import Surroundings
from veto_robit.safety.zones import Zones
from veto_robit.senses import Senses

REMEMBERED_GAP_SHARE = 0.65
"""The robot may come closer to what it has already passed, so the way in is also a way out."""
FRONT_BUMPER = Hold("bumper", "The front bumper is pressed. Back away.")
REAR_BUMPER = Hold("bumper", "The rear bumper is pressed. Drive forward.")
LOST_SPEED = Speed(0.2, 0.6)
CARRIED_SPEED = Speed(0.2, 0.4)
SIGHT = 3.0
"""Obstacles are kept at least this far out, for the navigator to steer by."""


class Guard:
    def __init__(
        self, model: RobotModel, settings: SafetySettings, senses: Senses, top: Speed
    ) -> None:
        self._model = model
        self._settings = settings
        self._senses = senses
        self._brake = Brake(model, settings.reaction_time)
        self._reach = self._brake.reach(top.linear) + settings.margin
        sight = max(SIGHT, self._reach + top.linear * settings.sensor_timeout)
        self.surroundings = Surroundings(model.footprint, sight, settings.laser_sees_robot)
        self.zones = Zones(model.footprint)
        self.bystanders = Bystanders()
        self.overhangs = overhangs.Overhangs()
        self.carried_for = ""
        """The failed sensor for which the camera stands in."""
        self.awaits_zones = False
        """True while there may be zones that have not arrived yet."""

    def has_lost_laser(self, now: float) -> bool:
        has_laser = self._model.laser is not None or self._senses.fan is not None
        return has_laser and now - self._senses.usable_fan_at > self._settings.sensor_timeout

    def overhanging(self, now: float) -> Floats:
        """In the odometry frame."""
        points, walls = self.overhangs.points, self.overhangs.walls
        return np.vstack((points, walls)) if self.has_lost_laser(now) else points

    def blindness(self, now: float) -> Hold | None:
        """Why the robot knows too little to move at all."""
        senses, timeout = self._senses, self._settings.sensor_timeout
        has_laser = self._model.laser is not None or senses.fan is not None
        if now - senses.odometry_at > timeout:
            return Hold("stale", "No odometry is coming from the robot.")
        if self.has_lost_laser(now) and not (self.carried_for and self.overhangs.sees_ahead(now)):
            return Hold("stale", "No usable scan is coming from the laser.")
        if not has_laser and self._model.sonars and not len(senses.sonar(now)):
            return Hold("stale", "No readings are coming from the sonar.")
        if self.awaits_zones:
            return Hold("stale", "Waiting for the map's keep-out zones.")
        if self.zones.has_keep_outs and not senses.is_localized(now):
            return Hold("stale", "The localiser is silent, so keep-out zones cannot be kept.")
        return None

    def limit(
        self, speed: Speed, moving: Speed, odom: Pose, now: float
    ) -> tuple[Speed, Hold | None]:
        """`odom` is where the robot is now, which is a little further than it last reported."""
        if hold := self._touch_or_deafness(speed, now):
            return STILL, hold
        if not self._settings.braking or speed == STILL:
            return speed, None
        pose = self._senses.map_from_odom.compose(odom)
        speed, hold, hindrances = self.zones.restrict(speed, pose, self._reach)
        if self.zones.has_keep_outs and self._senses.confidence(now) < LOST_BELOW:
            reason = Hold(
                "lost", "Slowed: the robot is unsure where it is, and so where zones are."
            )
            speed, hold = restrain(speed, hold, LOST_SPEED, reason)
        hindrances += self.bystanders.hindrances(pose, self._reach, now)
        if self.bystanders.are_unknown(self._senses.confidence(now) >= LOST_BELOW, now):
            speed, hold = restrain(speed, hold, BLIND_SPEED, BLIND)
        if self.carried_for:
            reason = Hold(
                "limit", f"Slowed: the {self.carried_for} has failed; going by the camera."
            )
            speed, hold = restrain(speed, hold, CARRIED_SPEED, reason)
        if self.overhangs.is_blind(now):
            speed, hold = restrain(speed, hold, overhangs.BLIND_SPEED, overhangs.BLIND)
        margin, to_base = self._settings.margin, odom.inverse()
        if len(seen := self.overhanging(now)):
            gap = margin + overhangs.EXTRA_GAP
            hindrances.append(
                Hindrance(to_base.apply(seen), gap, "obstacle", "the camera saw something")
            )
        gaps = (margin, margin * REMEMBERED_GAP_SHARE, margin)
        hindrances += [
            Hindrance(to_base.apply(points), gap, "obstacle", "obstacle")
            for points, gap in zip(self.surroundings.obstacles, gaps, strict=True)
            if len(points)
        ]
        speed, braked = self._brake.limit(speed, moving, hindrances)
        return speed, braked or hold

    def _touch_or_deafness(self, speed: Speed, now: float) -> Hold | None:
        front, rear = any(self._senses.bumpers.front), any(self._senses.bumpers.rear)
        if front and speed != STILL and speed.linear >= 0:
            return FRONT_BUMPER
        if rear and speed != STILL and speed.linear <= 0:
            return REAR_BUMPER
        if (
            speed.linear < 0
            and not self.surroundings.sees_behind
            and self._senses.sonar_failed(now)
        ):
            return Hold("blind", "The sonar has gone silent, so the robot cannot back.")
        return None
