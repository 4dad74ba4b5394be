"""Does what rules have asked for. Any ROS node could do the same, and none gets round the gate."""

import math
import time
from collections.abc import Callable, Mapping
from typing import Any

from geometry_msgs.msg import PoseStamped
from rclpy.publisher import Publisher

from veto_common.geometry import Pose
from veto_common.ros import convert, topics
from veto_common.ros.node import VetoNode
from veto_msgs import msg
from veto_msgs.srv import Handle
from veto_server.rules.company import subject_of
from veto_server.rules.cycle import Effect

REPEAT_AFTER_S = {"warn": 5.0, "send": 2.0, "door": 1.0, "event": 1.0, "sound": 0.5, "stop": 0.2}
"""A rule fires at every small move. The same deed is done again only after this long."""
REPEAT_SLOW_S = 0.1
MOST_A_SECOND = 20
"""Of each kind of warning, sound, event and door."""
PATIENCE_S = 10.0
SOURCE = "a rule"


class Deeds:
    def __init__(self, node: VetoNode, complain: Callable[[str], None]) -> None:
        self._node = node
        self._complain = complain
        self._roster: Mapping[str, Any] = {}
        self._done: dict[Effect, float] = {}
        self._invisible: set[str] = set()
        self._colours: dict[str, int] = {}
        self._shown: Any = None
        self._goals: dict[str, Publisher] = {}
        self._waiting: dict[Effect, float] = {}
        self._looks, self._notices = node.publisher(topics.LOOKS), node.publisher(topics.NOTICES)
        self._limits, self._stop_topic = (
            node.publisher(topics.SPEED_LIMITS),
            node.publisher(topics.STOP),
        )
        self._events = node.publisher(topics.EVENTS)
        self._house = node.create_client(Handle, topics.HANDLE_SERVICE)

    def do(self, effects: list[Effect], roster: Mapping[str, Any]) -> None:
        now, self._roster = time.monotonic(), roster
        self._done = {effect: until for effect, until in self._done.items() if now < until}
        for key in roster.keys() - self._goals.keys():
            self._goals[key] = self._node.publisher(topics.GOAL_POSE.of(subject_of(key)))
        for key in self._goals.keys() - roster.keys():
            self._node.destroy_publisher(self._goals.pop(key))
        waiting, self._waiting = self._waiting, {}
        for effect in (*waiting, *effects):
            kind = str(effect[0])
            if effect in self._done or self._is_too_often(kind):
                continue
            if not self._has_reader(effect) and now < (
                until := waiting.get(effect, now + PATIENCE_S)
            ):
                self._waiting[effect] = until
                continue
            if pause := REPEAT_AFTER_S.get(kind, REPEAT_SLOW_S * (kind == "slow")):
                self._done[effect] = now + pause
            getattr(self, f"_{kind}")(*effect[1:])
        if effects or self._shown is None:
            self._show_looks()

    def forget_looks(self) -> None:
        self._invisible, self._colours = set(), {}
        self._show_looks()

    def announce(self, text: str) -> None:
        self._notices.publish(msg.Notice(text=text))

    def _has_reader(self, effect: Effect) -> bool:
        """Rules fire as soon as the lab starts, which may be before DDS has matched the topics."""
        if effect[0] == "send" and effect[1] in self._goals:
            return bool(self._goals[str(effect[1])].get_subscription_count())
        return effect[0] != "door" or bool(self._house.service_is_ready())

    def _is_too_often(self, kind: str) -> bool:
        if kind not in ("warn", "sound", "event", "door"):
            return False
        recent = sum(effect[0] == kind for effect in self._done)
        return recent >= math.ceil(MOST_A_SECOND * REPEAT_AFTER_S[kind])

    def _show_looks(self) -> None:
        looks = msg.Looks(invisible=sorted(self._invisible), coloured=list(self._colours))
        looks.colours = list(self._colours.values())
        if looks != self._shown:
            self._looks.publish(looks)
            self._shown = looks

    def _visible(self, key: str, is_visible: bool) -> None:
        (self._invisible.discard if is_visible or not key else self._invisible.add)(key)

    def _colour(self, key: str, colour: int) -> None:
        if key and colour >= 0:
            self._colours[key] = colour
        else:
            self._colours.pop(key, None)

    def _sound(self, number: int, *at: float) -> None:
        self._notices.publish(msg.Notice(sound=number, at=at))

    def _warn(self, whom: str, text: str) -> None:
        """Of a robot that nobody drives, everyone is told."""
        entry = self._roster.get(whom)
        self._notices.publish(
            msg.Notice(operator_id=entry.driver_id if entry else subject_of(whom), text=text)
        )

    def _slow(self, key: str, linear: float, seconds: float, reason: str) -> None:
        # By speed, so that a milder rule cannot lift a stricter one's limit.
        source = f"{SOURCE} at {linear:.2f}"
        limit = {"linear": linear, "seconds": seconds, "reason": reason or f"{SOURCE} asks for it"}
        self._limits.publish(msg.SpeedLimit(robot=subject_of(key), source=source, **limit))

    def _stop(self, key: str) -> None:
        self._stop_topic.publish(msg.Stop(robot=subject_of(key), by=SOURCE))

    def _send(self, key: str, x: float, y: float, yaw: float) -> None:
        if key in self._roster and self._roster[key].driver_id:
            self._complain(f"A rule cannot send {subject_of(key)} anywhere while a person has it.")
        elif key in self._goals:
            goal = PoseStamped(pose=convert.pose_message(Pose(x, y, yaw)))
            goal.header.stamp, goal.header.frame_id = self._node.stamp(), "map"
            self._goals[key].publish(goal)

    def _door(self, command: str, door: int) -> None:
        def report(answered: Any) -> None:
            if reason := answered.result().reason:
                self._complain(f"A rule's {command} fails: {reason}")

        if self._house.service_is_ready():
            self._house.call_async(Handle.Request(command=command, id=door)).add_done_callback(
                report
            )
        else:
            self._complain(f"A rule's {command} needs a RoomsWorld for a map.")

    def _event(self, kind: str, text: str, robot: str) -> None:
        self._events.publish(msg.Event(kind=kind, text=text, robot=subject_of(robot)))
