"""Sends speeds to the base, in the type and with the QoS that its subscription asks for."""

from collections.abc import Sequence
from typing import Any

from geometry_msgs.msg import Twist, TwistStamped
from rclpy.publisher import Publisher
from rclpy.qos import DurabilityPolicy, LivelinessPolicy, QoSProfile

from veto_common.ros import topics
from veto_common.ros.node import VetoNode
from veto_robit.ros_driver.listeners import is_tool
from veto_robit.ros_driver.wiring import TWIST, TWIST_STAMPED, Wiring

SPEED_MESSAGES = {TWIST: Twist, TWIST_STAMPED: TwistStamped}


class Wheels:
    def __init__(self, node: VetoNode, wiring: Wiring) -> None:
        self._node = node
        self._wiring = wiring
        self._publisher: Publisher | None = None
        self._qos: QoSProfile | None = None
        self.type = ""
        self.trouble = self.warning = ""
        self.moving = False

    def survey(self) -> None:
        topic, usable = self._wiring.cmd_vel, self._wiring.speed_types
        readers = self._node.get_subscriptions_info_by_topic(topic)
        readers = [reader for reader in readers if not is_tool(reader.node_name)]
        taken = {reader.topic_type for reader in readers}
        kinds = [kind for kind in usable if kind in taken]
        self.warning = ""
        if not readers:
            self.trouble = f"Nothing subscribes to {topic}; start the robot's base."
        elif not kinds:
            self.trouble = f"The base takes {min(taken)} on {topic}, not {' or '.join(usable)}."
        else:
            kind = self.type if self.type in kinds else kinds[0]
            offer = _offer([reader.qos_profile for reader in readers if reader.topic_type == kind])
            matched = self._publisher_for(kind, offer).get_subscription_count()
            self.trouble = "" if matched else f"Connecting to the base on {topic}."
            if len(kinds) > 1:
                self.warning = f"{topic} is read as both Twist and TwistStamped; set cmd_vel_type."

    def send(self, linear: float, angular: float, stamp: Any, frame: str) -> None:
        if self._publisher is None:
            return
        message = twist = Twist()
        twist.linear.x, twist.angular.z = float(linear), float(angular)
        if self.type == TWIST_STAMPED:
            message = TwistStamped(twist=twist)
            message.header.stamp, message.header.frame_id = stamp, frame
        self._publisher.publish(message)
        self.moving = bool(linear or angular)

    def _publisher_for(self, kind: str, qos: QoSProfile) -> Publisher:
        if self._publisher is None or (kind, qos) != (self.type, self._qos):
            # A process cannot hold two types of one topic.
            if self._publisher is not None:
                self._node.destroy_publisher(self._publisher)
            self.type, self._qos = kind, qos
            self._publisher = self._node.publisher(
                topics.Topic(self._wiring.cmd_vel, SPEED_MESSAGES[kind], qos)
            )
        return self._publisher


def _offer(requests: Sequence[QoSProfile]) -> QoSProfile:
    """The least that satisfies every reader. Only the newest command is ever resent."""
    qos = topics.reliable(1)
    if any(request.durability == DurabilityPolicy.TRANSIENT_LOCAL for request in requests):
        qos.durability = DurabilityPolicy.TRANSIENT_LOCAL
    if any(request.liveliness == LivelinessPolicy.MANUAL_BY_TOPIC for request in requests):
        qos.liveliness = LivelinessPolicy.MANUAL_BY_TOPIC
    for policy in ("deadline", "liveliness_lease_duration"):
        spans = [getattr(request, policy) for request in requests]
        setattr(qos, policy, min(spans, key=lambda span: span.nanoseconds or float("inf")))
    return qos
