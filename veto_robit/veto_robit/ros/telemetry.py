"""Publishes a robot's one compact message for the relay and the localiser."""

import math
from typing import Any

import numpy as np

from veto_common.geometry import Pose
from veto_common.ros import convert, topics
from veto_common.ros.node import VetoNode
from veto_msgs import msg
from veto_robit.driver import Bumpers
from veto_robit.model import RobotModel
from veto_robit.motion import Speed
from veto_robit.robit import Robit

SHORTEST_GAP_S = 0.07
LONGEST_GAP_S = 0.13
"""Telemetry goes out with each scan, and at about this interval when none comes."""
LASER_SILENT_S = 0.5
FIRST_REAR_BUMPER_BIT = 16


class TelemetryTopic:
    def __init__(self, node: VetoNode, robit: Robit) -> None:
        self._node = node
        self._robit = robit
        self._publisher = node.publisher(topics.TELEMETRY)
        self._sent_at = -math.inf
        self._sent_fan_at = -math.inf
        self._sent_stopped = False

    def publish_if_due(self, now: float) -> None:
        senses, stopped = self._robit.senses, self._robit.gate.latch.engaged
        new_fan = senses.fan_at > self._sent_fan_at
        gap = SHORTEST_GAP_S if new_fan else LONGEST_GAP_S
        if now - self._sent_at < gap and stopped == self._sent_stopped:
            return
        fans = senses.fans_since(self._sent_fan_at)
        self._sent_at, self._sent_fan_at, self._sent_stopped = now, senses.fan_at, stopped
        message = msg.Telemetry(
            stamp=self._node.stamp(),
            state=self._state(now),
            odom=[float(value) for value in (senses.fan_odom if new_fan else senses.odometry.pose)],
            odom_epoch=senses.odom_epoch,
            localizes_itself=senses.localizes_itself(now),
            lasers=[convert.fan_message(fan) for fan in fans],
        )
        # Sonar rides with the scans, so that a set of readings is always whole.
        if new_fan or now - senses.fan_at > LASER_SILENT_S:
            message.sonar = convert.float_array(senses.sonar(now))
        self._publisher.publish(message)

    def _state(self, now: float) -> Any:
        robit, senses = self._robit, self._robit.senses
        pose, decision, hold = senses.pose, robit.decision, robit.hold
        return msg.RobotState(
            name=self._robit.driver.name,
            beacon=robit.sources.deadman.beacon(now),
            x=float(pose.x),
            y=float(pose.y),
            yaw=float(pose.yaw),
            localized=senses.is_localized(now),
            confidence=float(senses.confidence(now)),
            linear=float(senses.odometry.linear),
            angular=float(senses.odometry.angular),
            lateral=float(senses.odometry.lateral),
            throttle=decision.speed.linear / robit.top.linear,
            battery=float(senses.battery.charge),
            bumpers=_bumper_bits(senses.bumpers),
            stopped=robit.gate.latch.engaged,
            hold=hold.reason.value if hold else "",
            hold_detail=hold.detail if hold else "",
            source=decision.source.value,
            hazard=robit.hazards.name,
            hazard_entries=robit.hazards.entries,
            bumps=senses.bumps,
            dock=robit.driver.dock_state().value,
        )


def robot_info(name: str, model: RobotModel, top: Speed) -> Any:
    return msg.RobotInfo(
        name=name,
        model=model.id,
        front=model.footprint.front,
        rear=model.footprint.rear,
        width=model.footprint.width,
        height=model.height,
        max_linear=top.linear,
        max_angular=top.angular,
        max_lateral=top.lateral,
        model_linear=model.limits.linear,
        model_angular=model.limits.angular,
    )


def _bumper_bits(bumpers: Bumpers) -> int:
    front, rear = (
        sum(bool(pressed) << bit for bit, pressed in enumerate(side[:FIRST_REAR_BUMPER_BIT]))
        for side in (bumpers.front, bumpers.rear)
    )
    return front | rear << FIRST_REAR_BUMPER_BIT


EMPTY_FOR_S = 0.5
"""The topic is best effort, so the news that nothing moves any longer is repeated."""
SAME_M = 0.3


class TracksTopic:
    """Publishes what a robot sees moving."""

    def __init__(self, node: VetoNode, robit: Robit) -> None:
        self._node = node
        self._robit = robit
        self._publisher = node.quiet_publisher(topics.TRACKS)
        self._sent_at = self._tracked_at = -math.inf

    def publish_if_due(self, now: float) -> None:
        senses = self._robit.senses
        if senses.fan_at < self._sent_at + SHORTEST_GAP_S:
            return
        around = self._robit.around
        people = around.people.current
        tracks = people + [
            track
            for track in around.tracker.tracks
            if track.is_confirmed
            and all(math.hypot(track.x - it.x, track.y - it.y) > SAME_M for it in people)
        ]
        if tracks:
            self._tracked_at = now
        elif now - self._tracked_at > EMPTY_FOR_S:
            return
        self._sent_at = now
        places = np.array([track.place_at(now) for track in tracks]).reshape(-1, 2)
        velocities = np.array([(track.vx, track.vy) for track in tracks]).reshape(-1, 2)
        rows = np.column_stack(
            (
                senses.map_from_odom.apply(places),
                Pose(yaw=senses.map_from_odom.yaw).apply(velocities),
                [track.radius for track in tracks],
            )
        )
        self._publisher.publish(
            msg.Tracks(
                stamp=self._node.stamp(),
                robot=self._robit.driver.name,
                ids=[track.id for track in tracks],
                rows=convert.float_array(rows),
                people=[person.id for person in people],
            )
        )
