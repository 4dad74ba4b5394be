"""Tracks every robot in /map from its telemetry, and publishes its map > NAME/odom edge."""

import math
import re
import time
from dataclasses import dataclass
from functools import partial
from typing import Any

from rclpy.publisher import Publisher
from tf2_msgs.msg import TFMessage

from veto_common.errors import VetoError
from veto_common.geometry import Pose
from veto_common.health import Health, Level
from veto_common.places import LOST_BELOW
from veto_common.ros import topics
from veto_common.ros.convert import fan_from, pose_from, transform
from veto_common.ros.node import VetoNode, run_node
from veto_mapping.localization.surface_map import SurfaceMap
from veto_mapping.localization.tracker import Tracker
from veto_mapping.nodes.grid_message import MAP_FRAME, grid_from
from veto_msgs import msg

PERIOD_S = 0.05
SCAN_OVERDUE_S = 2.0
MAX_ROBOTS = 1000
MAX_POSITION_M = 1e8
ROBOT_NAME = re.compile(r"(?!.*__)[A-Za-z_]\w{0,99}", re.ASCII)


@dataclass
class _Robot:
    tracker: Tracker
    answers: Publisher
    scanned_at: float = -math.inf


class Localizer(VetoNode):
    def __init__(self) -> None:
        super().__init__("localizer")
        self._surfaces: SurfaceMap | None = None
        self._map_problem = "waiting for /map"
        self._robots: dict[str, _Robot] = {}
        self._tf = self.publisher(topics.TF)
        self._telemetry = self.inbox(topics.TELEMETRY)
        self.subscribe(topics.MAP, self._on_map)
        self.every(PERIOD_S, self._answer_telemetry)

    def health(self) -> Health:
        values = {name: f"{robot.tracker.confidence:.2f}" for name, robot in self._robots.items()}
        if self._surfaces is None:
            return Health(Level.WARN, self._map_problem, values)
        recently = time.monotonic() - SCAN_OVERDUE_S
        scanning = {
            name: robot for name, robot in self._robots.items() if robot.scanned_at > recently
        }
        lost = [name for name, robot in scanning.items() if robot.tracker.confidence < LOST_BELOW]
        if lost:
            return Health(Level.WARN, f"scans do not fit the map: {', '.join(lost)}", values)
        return Health(Level.OK, f"robots tracked by laser: {len(scanning)}", values)

    def _on_map(self, message: Any) -> None:
        try:
            grid = grid_from(message)
            if not grid.occupied.any():
                raise VetoError("it has no occupied cell.")
        except VetoError as error:
            self._map_problem = f"/map cannot be used: {error}"
            self.log.warning(self._map_problem)
            return
        self._surfaces = SurfaceMap(grid)

    def _on_initial_pose(self, name: str, message: Any) -> None:
        pose = pose_from(message.pose.pose)
        if message.header.frame_id.lstrip("/") not in ("", MAP_FRAME) or not _is_sane(pose):
            self.log.warning(f"{name}: initialpose must be a finite pose in frame 'map'.")
            return
        self._robots[name].tracker.reset(pose)

    def _answer_telemetry(self) -> None:
        batch = self._telemetry.drain()
        # Matching only each robot's newest scan lets a busy localiser catch up.
        newest = {message.state.name: message for message in batch if message.lasers}
        now = time.monotonic()
        edges = []
        for message in batch:
            name, odom = message.state.name, Pose(*message.odom.tolist())
            robot = self._robot(message, odom)
            if robot and message.localizes_itself:
                # Keep up with it, so as to take over from there should it fall silent.
                robot.tracker.move(odom, message.odom_epoch)
                robot.tracker.reset(Pose(message.state.x, message.state.y, message.state.yaw))
                continue
            if robot is None:
                continue
            tracker = robot.tracker
            tracker.move(odom, message.odom_epoch)
            if self._surfaces and message.lasers and newest[name] is message:
                tracker.see(self._surfaces, [fan_from(laser) for laser in message.lasers])
                robot.scanned_at = now
            elif now - robot.scanned_at > SCAN_OVERDUE_S:
                tracker.see_nothing()
            edge = tracker.map_from_odom
            robot.answers.publish(
                msg.Localization(
                    map_from_odom=edge, odom_epoch=message.odom_epoch, confidence=tracker.confidence
                )
            )
            edges.append(transform(message.stamp, MAP_FRAME, f"{name}/odom", edge))
        if edges:
            self._tf.publish(TFMessage(transforms=edges))

    def _robot(self, message: Any, odom: Pose) -> _Robot | None:
        """The sender of `message`, or None where it cannot be tracked."""
        state = message.state
        name, start = state.name, Pose(state.x, state.y, state.yaw)
        if not _is_sane(odom) or not _is_sane(start):
            problem = "its pose is not a number"
        elif name in self._robots:
            return self._robots[name]
        elif not ROBOT_NAME.fullmatch(name):
            problem = "that is not a ROS name"
        elif len(self._robots) >= MAX_ROBOTS:
            problem = f"the limit is {MAX_ROBOTS} robots"
        else:
            tracker = Tracker(start, odom, message.odom_epoch)
            self._robots[name] = _Robot(tracker, self.publisher(topics.LOCALIZATION.of(name)))
            self.subscribe(topics.INITIAL_POSE.of(name), partial(self._on_initial_pose, name))
            return self._robots[name]
        self.log.warning(f"ignoring {name[:40]!r}: {problem}.", throttle_duration_sec=10)
        return None


def _is_sane(pose: Pose) -> bool:
    return all(abs(value) < MAX_POSITION_M for value in pose)


def main() -> int:
    return run_node(Localizer)
