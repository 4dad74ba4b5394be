"""Which topics a bag has, and under which names."""

import re
from collections.abc import Container, Iterable
from typing import Any

from rclpy.qos import DurabilityPolicy, ReliabilityPolicy
from rclpy.serialization import deserialize_message, serialize_message

from veto_bags.entries import Channel, Entry
from veto_common.ros import topics as t
from veto_common.ros.message_types import definition, type_name
from veto_common.ros.topics import SCENE_MARKS

INPUT_PREFIX = "/recorded"
"""What could move or release a robot is renamed, so that no player ever sends it to one."""

OF_THE_LAB = (
    *(t.TF, t.TF_STATIC, t.MAP, t.DIAGNOSTICS, t.WORLD, t.LEVEL, t.ROOMS, t.ROBOTS, t.TELEMETRY),
    *(t.FLEET, t.ROSTER, t.PROXIMITY, t.ROUTES, t.PEOPLE, t.SCENE, SCENE_MARKS, t.ROBOT_MESHES),
    *(t.CAMERAS, t.LIGHTS, t.DELAYS, t.EVENTS, t.TRIAL, t.FITTINGS, t.ROBOT_PARTS, t.TRACKS),
    *(t.AREAS, t.HOUSE, t.NOTICES, t.LOOKS, t.BODIES, t.TRACKED, t.BYSTANDERS),
    *(t.SURFACES, t.PICTURES),
)
OF_A_ROBOT = (
    *(t.ODOM, t.SCAN, t.SONAR, t.BUMPERS, t.BATTERY, t.GROUND_TRUTH, t.CONTACTS, t.POSE, t.PLAN),
    *(t.ROBOT_DESCRIPTION, t.CMD_VEL_OUT),
)
WHILE_WATCHED = (t.JPEG, t.RIGHT_JPEG, t.PAN_TILT)
"""Subscribing would keep the camera running, so these are recorded only while another does."""
LAB_INPUTS = (t.COMMANDS, t.STOP, t.SPEED_LIMITS, t.RADIO)
ROBOT_INPUTS = (
    *(t.COMMAND, t.CMD_VEL, t.ORDER, t.CONTROL),
    *(t.GOAL_POSE, t.INITIAL_POSE, t.PAN_TILT_COMMAND),
)
SHARED = frozenset(
    topic.name
    for topic in (t.TF_STATIC, t.ROBOTS, t.CAMERAS, t.ROBOT_MESHES, t.FITTINGS, t.ASSET_FILES)
)
"""Latched by many writers, so that the newest message is not all there is to know."""


def of_each(kinds: Iterable[t.Topic], robots: Iterable[str]) -> list[t.Topic]:
    return [topic.of(robot) for robot in robots for topic in kinds]


_ROBOT_NAME = re.compile(r"(?!.*__)[A-Za-z]\w*", re.ASCII)
_LAB_NAMES = {topic.name for topic in OF_THE_LAB}
_ROBOT_NAMES = {topic.name for topic in (*OF_A_ROBOT, *WHILE_WATCHED, *ROBOT_INPUTS)}


def is_recorded_anyway(name: str, robots: Container[str]) -> bool:
    """Or is VETO's own, and of no use in a bag. All other topics are the lab's own."""
    robot, _, rest = name[1:].partition("/")
    is_the_labs = name in _LAB_NAMES or robot == "veto" or name == t.CLOCK.name
    return is_the_labs or (robot in robots and rest in _ROBOT_NAMES)


def robots_in(channels: Iterable[str]) -> list[str]:
    """Those that a bag with these topics has."""
    parts = (name[1:].partition("/") for name in channels)
    signs = t.ROBOT_DESCRIPTION.name, t.CMD_VEL_OUT.name
    return sorted({robot for robot, _, rest in parts if rest in signs})


def robot_named_in(entry: Entry) -> list[str]:
    """Of a RobotInfo. It is none if the name cannot be a namespace."""
    name = message_of(entry, t.ROBOTS).name
    return [name] if _ROBOT_NAME.fullmatch(name) else []


def channel_of(topic: t.Topic, prefix: str = "") -> Channel:
    return Channel(
        prefix + topic.name,
        type_name(topic.type),
        definition(topic.type),
        topic.qos.durability == DurabilityPolicy.TRANSIENT_LOCAL,
        topic.qos.reliability == ReliabilityPolicy.RELIABLE,
    )


def entry_of(time: int, topic: t.Topic, message: Any) -> Entry:
    return Entry(time, channel_of(topic), serialize_message(message))


def message_of(entry: Entry, topic: t.Topic) -> Any:
    return deserialize_message(entry.data, topic.type)
