"""From a bag's bytes to messages. The types are standard, so a bag need not define them."""

import struct
from functools import cache
from typing import Any

import numpy as np
from rosbags.serde import SerdeError
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

from veto_common.geometry import Floats
from veto_mapping.logs.bags.echoes import first_echoes
from veto_mapping.logs.bags.storage import Message, inflated
from veto_mapping.logs.log import MAX_BEAMS
from veto_mapping.logs.packed import BrokenDataError, is_packed

SCAN_TYPE, MULTI_ECHO_TYPE = SCAN_TYPES = "sensor_msgs/LaserScan", "sensor_msgs/MultiEchoLaserScan"
ODOMETRY_TYPE = "nav_msgs/Odometry"
TF_TYPES = ("tf2_msgs/TFMessage", "tf/tfMessage")
ENCODINGS = ("cdr", "ros1")
_TF = "tf2_msgs/msg/TFMessage"


@cache
def _store(encoding: str) -> Typestore:
    store = get_typestore(Stores.ROS1_NOETIC if encoding == "ros1" else Stores.ROS2_JAZZY)
    if _TF not in store.types:
        store.register(get_types_from_msg("geometry_msgs/TransformStamped[] transforms", _TF))
    return store


def decode(message: Message) -> Any:
    topic, type_name, encoding = message.channel
    store, data = _store(encoding), message.data
    try:
        if encoding == "cdr" and is_packed(data):
            data = inflated(data)[0]
        if type_name == MULTI_ECHO_TYPE:
            type_name, data = SCAN_TYPE, first_echoes(data, encoding)
        type_name = _TF if type_name in TF_TYPES else type_name.replace("/", "/msg/")
        if encoding == "ros1":
            return store.deserialize_ros1(data, type_name)
        return store.deserialize_cdr(data, type_name)
    except (SerdeError, struct.error, AssertionError, IndexError, OverflowError, ValueError):
        raise BrokenDataError(f"a message on {topic} is damaged") from None


def ranges_of(scan: Any) -> Floats:
    if len(scan.ranges) > MAX_BEAMS:
        raise BrokenDataError(f"a scan is over the limit of {MAX_BEAMS:,} beams")
    # Damage makes signalling NaNs, of which numpy would warn.
    with np.errstate(invalid="ignore"):
        return np.array(scan.ranges, dtype=np.float64)
