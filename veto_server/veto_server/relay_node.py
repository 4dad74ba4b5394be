"""The relay node: telemetry in batches to the viewers, and lease holders' commands to robots."""

import time
from typing import Any

from rclpy.exceptions import InvalidTopicNameException
from rclpy.publisher import Publisher

from veto_common.geometry import Pose
from veto_common.health import Health, Level
from veto_common.ros import topics
from veto_common.ros.convert import pose_message
from veto_common.ros.node import VetoNode, run_node
from veto_msgs import msg
from veto_msgs.srv import OperatorRequest
from veto_server.relay import Relay, RequestError
from veto_server.updates import UpdateMaker

BATCH_PERIOD_S = 0.015
HEARTBEAT_S = 0.25
ROBOTS_PER_BATCH = 40
"""Keeps a batch within one UDP datagram, of which best-effort DDS would resend no part."""
POINTED_POSE_SPREAD = (0.5, 0.26)
"""How far off a pose that a person points at may be, in m and rad, as rviz has it."""


class RelayNode(VetoNode):
    def __init__(self) -> None:
        super().__init__("relay")
        self._relay = Relay()
        self._updates = UpdateMaker(self)
        self._order = self.list_setting("robots", [""], "The order in which robots are listed")
        self._infos: dict[str, Any] = {}
        self._commands: dict[str, Publisher] = {}
        self._orders: dict[str, Publisher] = {}
        self._initial_poses: dict[str, Publisher] = {}
        self._refused_commands = 0
        self._fleet = self.publisher(topics.FLEET)
        self._roster = self.publisher(topics.ROSTER)
        self._stop = self.publisher(topics.STOP)
        self._telemetry = self.inbox(topics.TELEMETRY)
        self._presence = self.inbox(topics.PRESENCE)
        self.subscribe(topics.ROBOTS, self._on_robot_info)
        self.subscribe(topics.COMMANDS, self._on_command, in_bursts=True)
        self.subscribe(topics.STOP, self._on_stop)
        self.create_service(OperatorRequest, topics.REQUEST_SERVICE, self._on_request)
        self.every(BATCH_PERIOD_S, self._forward_telemetry)
        self.every(HEARTBEAT_S, self._heartbeat)

    def health(self) -> Health:
        robots = self._relay.robots
        offline = [name for name, entry in robots.items() if not entry.online]
        values = {
            "robots": len(robots),
            "leases": sum(entry.lease is not None for entry in robots.values()),
            "refused commands": self._refused_commands,
        }
        if offline:
            return Health(Level.WARN, f"Offline: {', '.join(offline)}", values)
        return Health(Level.OK, f"{len(robots)} robots online", values)

    def _on_robot_info(self, info: Any) -> None:
        if info.name not in self._commands:
            try:
                self._commands[info.name] = self.publisher(topics.COMMAND.of(info.name))
                self._orders[info.name] = self.publisher(topics.ORDER.of(info.name))
                self._initial_poses[info.name] = self.publisher(topics.INITIAL_POSE.of(info.name))
            except InvalidTopicNameException:
                self.log.error(f"Ignoring a robot whose name, {info.name!r}, is no ROS name.")
                return
        self._infos[info.name] = info
        self._relay.join(info.name)

    def _forward_telemetry(self) -> None:
        now = time.monotonic()
        newest = {telemetry.state.name: telemetry for telemetry in self._telemetry.drain()}
        updates = []
        for name, telemetry in newest.items():
            entry = self._relay.robots.get(name)
            if entry is None or not (entry.online or self._can_reach(name)):
                continue
            self._relay.hear_robot(name, telemetry.state.stopped, now)
            if entry.stop_owed_by is not None:
                self._stop.publish(msg.Stop(robot=name, by=entry.stop_owed_by))
            updates.append(self._updates.update(telemetry, self._relay.wants_readings(name), now))
        self._announce_changes()
        for first in range(0, len(updates), ROBOTS_PER_BATCH):
            self._fleet.publish(msg.Fleet(robots=updates[first : first + ROBOTS_PER_BATCH]))

    def _can_reach(self, robot: str) -> bool:
        """A robot is online only once commands can reach it too."""
        return all(to[robot].get_subscription_count() for to in (self._commands, self._orders))

    def _on_command(self, command: Any) -> None:
        if self._relay.may_drive(command.robot, command.operator_id):
            self._commands[command.robot].publish(command)
        else:
            self._refused_commands += 1

    def _on_stop(self, stop: Any) -> None:
        if not stop.reset:
            self._relay.note_stop(stop.robot, stop.by)

    def _on_request(self, request: Any, response: Any) -> Any:
        try:
            self._serve(request)
            response.ok = True
        except RequestError as refusal:
            response.reason = str(refusal)
        self._announce_changes()
        return response

    def _serve(self, request: Any) -> None:
        robot, operator = request.robot, request.operator_id
        match request.action:
            case OperatorRequest.Request.TAKE:
                self._relay.take(robot, operator, request.operator_name, time.monotonic())
            case OperatorRequest.Request.RELEASE:
                for name in [robot] if robot else self._relay.robots:
                    self._relay.release(name, operator)
            case OperatorRequest.Request.RESET_STOP:
                self._relay.reset_stop(robot)
                self._stop.publish(msg.Stop(robot=robot, reset=True, by=request.operator_name))
            case OperatorRequest.Request.ORDER:
                self._relay.check_driver(robot, operator)
                request.order.operator_id = operator
                self._orders[robot].publish(request.order)
            case OperatorRequest.Request.SET_POSE:
                self._relay.check_holder(robot, operator)
                self._set_pose(robot, Pose(request.order.x, request.order.y, request.order.yaw))
            case unknown:
                raise RequestError(f"The relay does not know the request '{unknown}'.")

    def _set_pose(self, robot: str, pose: Pose) -> None:
        publisher = self._initial_poses[robot]
        if not publisher.get_subscription_count():
            raise RequestError(f"Nothing is localising {robot}, so its pose cannot be set.")
        hint = topics.INITIAL_POSE.type()
        hint.header.stamp, hint.header.frame_id = self.stamp(), "map"
        hint.pose.pose = pose_message(pose)
        metres, radians = POINTED_POSE_SPREAD
        hint.pose.covariance[[0, 7, 35]] = metres**2, metres**2, radians**2
        publisher.publish(hint)

    def _heartbeat(self) -> None:
        now = time.monotonic()
        for seen in self._presence.drain():
            self._relay.hear_viewer(seen.viewer_id, seen.operator_ids, seen.full_robots, now)
        self._relay.expire(now)
        self._announce_changes(repeat=True)
        self._updates.publish_cloud(now)

    def _announce_changes(self, repeat: bool = False) -> None:
        roster_changed, ended_leases = self._relay.take_changes()
        for robot in ended_leases:
            self._commands[robot].publish(msg.DriveCommand(robot=robot))
        if roster_changed or repeat:
            names = dict.fromkeys([*self._order, *sorted(self._infos)])
            entries = [self._entry(name) for name in names if name in self._infos]
            self._roster.publish(msg.Roster(robots=entries))

    def _entry(self, name: str) -> Any:
        entry = self._relay.robots[name]
        message = msg.RosterEntry(info=self._infos[name], online=entry.online)
        if entry.lease:
            message.driver_id, message.driver_name = (
                entry.lease.operator_id,
                entry.lease.operator_name,
            )
        return message


def main() -> int:
    return run_node(RelayNode)
