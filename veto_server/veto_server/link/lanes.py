"""Which lane a message takes, and how many of its kind may wait for a slow link."""

import functools
from typing import NamedTuple

from rclpy.qos import ReliabilityPolicy

from veto_common.ros import topics as t
from veto_server.link.messages import Lane

LARGEST_DATAGRAM_BYTES = 3000
"""A larger message is many packets, and one of them would too often be lost."""
SMALL_BYTES, SMALL_DEPTH = 4000, 50
"""Of other people's topics, small messages may be events, and large ones are readings."""

TABLE = {topic.name: topic for topic in vars(t).values() if isinstance(topic, t.Topic)}
URGENT = {topic.name for topic in (t.STOP, t.CONTROL, t.ORDER, t.LEASE_ACKS, t.PRESENCE)}
COMMANDS = {topic.name for topic in (t.COMMAND, t.COMMANDS, t.CMD_VEL)}
BULK = {
    topic.name
    for topic in (
        *(t.MAP, t.LAB_MAP, t.LEVEL, t.TILES, t.TILE_TEXTURES, t.SURFACES, t.ROBOT_MESHES),
        *(t.SCENE, t.PROXIMITY, t.DIAGNOSTICS, t.TF, t.SCAN, t.SONAR, t.ROBOT_DESCRIPTION),
        *(t.JPEG, t.RIGHT_JPEG, t.IMAGE, t.RIGHT_IMAGE, t.DEPTH, t.DEPTH_COLOUR),
        *(t.PICTURES, t.PHOTOS),
    )
}


class Route(NamedTuple):
    lane: Lane
    depth: int
    is_state: bool = False
    """A message makes any earlier one about the same robots worthless."""


@functools.lru_cache(maxsize=100_000)
def known_topic(name: str) -> t.Topic | None:
    """The entry of the QoS table, be it the lab's or a robot's."""
    return TABLE.get(name) or TABLE.get(name[1:].partition("/")[2])


def route_of(name: str, size: int) -> Route:
    if not (topic := known_topic(name)):
        return Route(Lane.BULK, SMALL_DEPTH if size <= SMALL_BYTES else 1)
    depth = (topic.reader_qos or topic.qos).depth
    if topic.name in URGENT:
        return Route(Lane.URGENT, depth)
    if topic.name in COMMANDS:
        return Route(Lane.COMMANDS, depth)
    if topic.qos.reliability == ReliabilityPolicy.BEST_EFFORT:
        lane = Lane.TELEMETRY if size <= LARGEST_DATAGRAM_BYTES else Lane.EVENTS
        return Route(lane, depth, is_state=True)
    if topic is t.VIDEO:
        return Route(Lane.VIDEO, topic.qos.depth)
    lane = Lane.BULK if topic.name in BULK else Lane.EVENTS
    return Route(lane, depth, is_state=topic is t.ROBOT_PARTS)
