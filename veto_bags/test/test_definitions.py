"""The message definitions that go into bags."""

import hashlib
import re

import pytest

pytest.importorskip("rclpy")

from rclpy.serialization import serialize_message
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from veto_bags import topics as recorded
from veto_bags.entries import FORMAT_VERSION
from veto_bags.upgrade import ADDED, upgraded

TOPICS = (
    *(*recorded.OF_THE_LAB, *recorded.OF_A_ROBOT, *recorded.WHILE_WATCHED),
    *(*recorded.LAB_INPUTS, *recorded.ROBOT_INPUTS),
)
VERSION_1 = {
    "Camera": "7b210e6b",
    "Delay": "a77e17f5",
    "DriveCommand": "3fb2807d",
    "Event": "07efdcce",
    "Fleet": "2430841b",
    "Level": "6301350a",
    "Order": "df3f9a7a",
    "People": "d5836326",
    "RobotInfo": "57071626",
    "RobotMesh": "d6207349",
    "Rooms": "aad77e0c",
    "Roster": "3716a2df",
    "Route": "8d211458",
    "Scene": "ee7f6c29",
    "Stop": "204fa291",
    "Telemetry": "9948075b",
    "Trial": "2c115cc5",
    "World": "28463e87",
}


def test_another_library_decodes_every_type_by_its_definition():
    for topic in TOPICS:
        channel, store = recorded.channel_of(topic), get_typestore(Stores.EMPTY)
        store.register(get_types_from_msg(channel.definition, channel.type))
        fields = topic.type.get_fields_and_field_types()
        # rclpy pads its buffer for an empty list of doubles; what DDS delivers is exact.
        sample = topic.type(**{f: [1.0] for f in fields if fields[f] == "sequence<double>"})
        assert set(fields) <= set(
            vars(store.deserialize_cdr(serialize_message(sample), channel.type))
        )


def test_every_change_to_a_released_message_has_its_upgrade():
    """Old bags would no longer replay. Add a topic, or else a version and its fields in ADDED."""
    digests = {}
    for channel in map(recorded.channel_of, TOPICS):
        first = channel.definition
        for fields in (f for v in range(FORMAT_VERSION, 1, -1) for f in ADDED[v].values()):
            # Added fields come last in their type.
            first = re.sub(f"(?m)^{re.escape(fields)}(?==|\\Z)", "", first)
        assert upgraded(channel._replace(definition=first), 1) == channel
        digests[channel.type.rpartition("/")[2]] = hashlib.sha256(first.encode()).hexdigest()[:8]
    assert {name: digests.get(name) for name in VERSION_1} == VERSION_1
