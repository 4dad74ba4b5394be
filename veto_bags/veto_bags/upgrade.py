"""Reads the messages of an earlier version of VETO's bags as today's types."""

import functools
from typing import Any

from rosbags.convert.converter import migrate_bytes
from rosbags.serde import SerdeError
from rosbags.typesys import Stores, TypesysError, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

from veto_bags.entries import Channel, Entry
from veto_bags.formats.packed import BrokenDataError

ADDED = {
    2: {
        "veto_msgs/RobotState": "float32 lateral\nstring dock\n",
        "veto_msgs/RobotInfo": (
            "float32 max_lateral\nfloat32 model_linear\nfloat32 model_angular\nbool novice\n"
        ),
        "veto_msgs/DriveCommand": "float32 lateral\n",
        "veto_msgs/Order": "string task\n",
        "veto_msgs/Trial": (
            "float32 jitter\nfloat32 bandwidth\nstring[] robot_names\nuint8 members\n"
            "uint8 asked_member\n"
        ),
        "veto_msgs/Zone": "float64 max_speed\nfloat64 max_share\n",
    },
    3: {
        "veto_msgs/Tracks": "uint32[] people\n",
        "veto_msgs/SceneNode": "string status\nfloat64[] size\n",
    },
}
"""By version, the fields that it added at the end of a type. In older messages they are empty."""
SEPARATOR = "=" * 80 + "\nMSG: "


def upgraded(channel: Channel, version: int) -> Channel:
    """The channel of a bag of that version, with today's definition."""
    own, *used = channel.definition.split(SEPARATOR)
    names = [channel.type.replace("/msg/", "/"), *(part.partition("\n")[0] for part in used)]
    newer = [fields for added_in, fields in ADDED.items() if added_in > version]
    parts = [
        part + "".join(fields.get(name, "") for fields in newer)
        for name, part in zip(names, [own, *used], strict=True)
    ]
    return channel._replace(definition=SEPARATOR.join(parts))


def upgraded_data(data: bytes, old: Channel, new: Channel) -> bytes:
    if old == new:
        return data
    try:
        stores, cache = (_store(old), _store(new)), _cache(old)
        return bytes(
            migrate_bytes(*stores, old.type, new.type, cache, data, src_is2=True, dst_is2=True)
        )
    except (SerdeError, TypesysError, AssertionError, IndexError, KeyError, ValueError):
        raise BrokenDataError(f"a message on {old.topic} is damaged") from None


def decoded(entry: Entry) -> Any:
    """By the definition in its bag, which needs no ROS."""
    return _store(entry.channel).deserialize_cdr(entry.data, entry.channel.type)


@functools.cache
def _store(channel: Channel) -> Typestore:
    store = get_typestore(Stores.EMPTY)
    store.register(get_types_from_msg(channel.definition, channel.type))
    return store


@functools.cache
def _cache(channel: Channel) -> dict[str, object]:
    """Where rosbags keeps what it has worked out for this channel's types."""
    return {}
