"""The ROBIT node: one robot's driver and safety gate, in the robot's namespace."""

import time
from dataclasses import fields
from pathlib import Path
from typing import Any

from std_srvs.srv import Trigger

from veto_common.errors import VetoError
from veto_common.geometry import Pose
from veto_common.health import Health, Level
from veto_common.ros import convert, topics
from veto_common.ros.node import Inbox, VetoNode, run_node
from veto_robit.driver import Driver, DriverSetup, driver_class
from veto_robit.model import load_model
from veto_robit.robit import PERIOD_S, Robit
from veto_robit.ros.accessories import Accessories
from veto_robit.ros.gate_output import GateOutput
from veto_robit.ros.goals import Goals
from veto_robit.ros.planner_client import PlannerClient
from veto_robit.ros.sensor_topics import SensorTopics
from veto_robit.ros.sight import Sight
from veto_robit.ros.telemetry import TelemetryTopic
from veto_robit.safety.deadman import OperatorCommand
from veto_robit.safety.latch import StopLatch
from veto_robit.safety.motion import Speed
from veto_robit.safety.settings import SafetySettings

CONNECTING_S = 5.0
"""A driver has this long to connect before its trouble is logged."""


class RobitNode(VetoNode):
    def __init__(self, driver: Driver | None = None, **options: Any) -> None:
        """With `driver`, parameters do not choose one. `options` are those of rclpy's Node."""
        super().__init__("robit", driver.name if driver else "", **options)
        self._name = self.get_namespace().strip("/")
        if not self._name or "/" in self._name:
            raise VetoError("the node's namespace names the robot; start it with -r __ns:=/NAME.")
        start = self.list_setting("start", [0.0, 0.0, 0.0], "x, y and yaw in the map at start-up")
        if len(start) != len(Pose._fields):
            raise VetoError("parameter start must be [x, y, yaw].")
        stop_file = self.setting("stop_file", "", "Keeps the stop latched across restarts")
        settings = self._safety_settings()
        self._robit = Robit(
            driver or self._create_driver(),
            settings,
            Pose(*map(float, start)),
            time.monotonic(),
            StopLatch(Path(stop_file) if stop_file else None),
        )
        self._sensors = SensorTopics(self, self._name, self._robit.driver.model, self._robit.senses)
        self._telemetry = TelemetryTopic(self, self._robit)
        self._robit.clock = time.monotonic
        self._robit.on_move.append(GateOutput(self, self._robit).publish)
        self._accessories = Accessories(self, self._robit.driver)
        self._goals = Goals(self, self._robit)
        self._navigator = PlannerClient(self, self._robit.driver.model, settings.margin).navigator
        self._robit.mission.navigation = self._navigator
        self._robit.gate.guard.awaits_zones = self.setting(
            "await_zones", False, "Hold the robot until /veto/world has given the zones"
        )
        self._robit.gate.guard.bystanders.are_expected = expects = self.setting(
            "await_bystanders", False, "Keep clear of the people on /veto/bystanders"
        )
        self._bystanders = self.inbox(topics.BYSTANDERS) if expects else None
        self._sight = Sight(self, self._robit)
        self._logged_timeouts = 0
        self._logged_level = Level.OK
        self._quiet_until = time.monotonic() + CONNECTING_S
        self._commands = Inbox(self.subscribe(topics.COMMAND, self._on_commands))
        self.subscribe(topics.CMD_VEL, self._on_cmd_vel)
        self.subscribe(topics.STOP, self._on_stop)
        self.subscribe(topics.WORLD, self._on_world)
        self._speed_limits = self.inbox(topics.SPEED_LIMITS)
        self._localizations = self.inbox(topics.LOCALIZATION)
        self.create_service(Trigger, "stop", self._on_stop_call)
        self.create_service(Trigger, "reset_stop", self._on_reset_call)
        self._robit.driver.attach(self, self._robit)
        self.every(PERIOD_S, self._step)

    def health(self) -> Health:
        driver, deadman = self._robit.driver.health(), self._robit.gate.deadman
        hold = self._robit.decision.hold
        values = {
            **driver.values,
            "driven by": self._robit.decision.source,
            "command timeouts": deadman.timeouts,
            "late commands": deadman.late_commands,
            "hazard zone entries": self._robit.gate.guard.zones.hazard_entries,
            "bumps": self._robit.senses.bumps,
            "pictures encoded": self._accessories.pictures.encoded,
        }
        if driver.level != self._logged_level and time.monotonic() > self._quiet_until:
            self._logged_level = driver.level
            self.log.info(driver.message)
        if hold and driver.level == Level.OK:
            return Health(Level.WARN, hold.detail, values)
        return Health(driver.level, driver.message, values)

    def close(self) -> None:
        self._robit.driver.close()
        self._accessories.pictures.close()

    def _create_driver(self) -> Driver:
        model = load_model(self.setting("model", "patrolbot", "A model's id, or its file"))
        kind = driver_class(self.setting("driver", "aria", "A driver's registered name"))
        options = {key: self.setting(key, "", about) for key, about in kind.OPTIONS.items()}
        return kind(DriverSetup(self._name, model, {k: v for k, v in options.items() if v}))

    def _safety_settings(self) -> SafetySettings:
        values: dict[str, Any] = {}
        for setting in fields(SafetySettings):
            default: Any = setting.default
            values[setting.name] = self.setting(
                f"safety.{setting.name}", default, setting.metadata["description"]
            )
        return SafetySettings(**values)

    def _step(self) -> None:
        now = time.monotonic()
        for fix in self._localizations.drain():
            pose = Pose(*fix.map_from_odom.tolist())
            self._robit.senses.localize(pose, fix.odom_epoch, fix.confidence, now)
        for news in self._bystanders.drain() if self._bystanders else ():
            discs = convert.rows_from(news.discs, 3)
            self._robit.gate.guard.bystanders.hear(news.names, discs, news.blind, now)
        for limit in self._speed_limits.drain():
            if limit.robot == self._name:
                caps = self._robit.gate.caps
                caps.asked.set(limit.source, limit.linear, limit.seconds, limit.reason, now)
        self._sight.read(now)
        readings = self._robit.step(now)
        self._telemetry.publish_if_due(now)
        if readings:
            self._sensors.publish(readings, now)
            self._accessories.publish(readings)
        self._goals.report(now)
        if self._robit.gate.deadman.timeouts != self._logged_timeouts:
            self._logged_timeouts = self._robit.gate.deadman.timeouts
            self.log.warning("Stopped: the operator's commands ceased to arrive in time.")

    def _on_commands(self, first: Any) -> None:
        """After a stall, what waited from a lease that has since ended must not be carried out."""
        waiting = [first, *self._commands.drain()]
        ends = [at for at, message in enumerate(waiting) if not message.operator_id]
        for message in waiting[max(ends, default=0) :]:
            self._on_command(message)

    def _on_command(self, message: Any) -> None:
        if not message.operator_id:
            self._robit.end_lease(time.monotonic())
            return
        command = OperatorCommand(
            message.operator_id,
            message.sequence,
            Speed(message.linear, message.angular),
            message.deadman,
            message.pressed_at,
            message.beacon,
            message.novice,
        )
        self._robit.command(command, time.monotonic())

    def _on_world(self, world: Any) -> None:
        guard = self._robit.gate.guard
        guard.zones.replace(map(convert.zone_from, world.zones))
        guard.awaits_zones = False
        self._navigator.set_zones(map(convert.zone_from, world.zones))
        self._goals.places = list(map(convert.place_from, world.places))

    def _on_cmd_vel(self, twist: Any) -> None:
        self._robit.command_from_outside(Speed(twist.linear.x, twist.angular.z), time.monotonic())

    def _on_stop(self, message: Any) -> None:
        if message.reset and message.robot == self._name:
            self._robit.reset_stop(time.monotonic())
        elif not message.reset and message.robot in ("", self._name):
            self._robit.stop(message.by, time.monotonic())

    def _on_stop_call(self, _request: Any, response: Any) -> Any:
        self._robit.stop("a ROS service call", time.monotonic())
        response.success = True
        return response

    def _on_reset_call(self, _request: Any, response: Any) -> Any:
        self._robit.reset_stop(time.monotonic())
        response.success = True
        return response


def main() -> int:
    return run_node(RobitNode)
