"""A first pass over a bag: its lasers, and all of its tf and odometry."""

import math
import sqlite3
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from veto_common.geometry import Floats
from veto_common.ros.tf_buffer import frame_name, seconds
from veto_mapping.logs.bags import decode
from veto_mapping.logs.bags.motion import Moment, Track, values_of
from veto_mapping.logs.bags.storage import Channel, Message
from veto_mapping.logs.packed import BrokenDataError

MAX_LASERS = 500
MAX_TRACKS = 20_000
SAMPLE_SCANS = 30
SAMPLE_BEAMS = 2_000


@dataclass(eq=False)
class Laser:
    topic: str
    frame: str
    first: Moment
    earliest: float = math.inf
    latest: float = -math.inf
    count: int = 0
    view_rad: float = 0.0
    samples: dict[float, Floats] = field(default_factory=dict)
    """Its first scans, by their stamps."""

    @property
    def is_stamped(self) -> bool:
        """Some drivers never set the stamp."""
        return bool(self.earliest or self.latest)

    def moment(self, stamp: float, received: float) -> Moment:
        return Moment(stamp if self.is_stamped else received, received)

    def copies(self, other: "Laser") -> bool:
        """Whether one of the two is the other, filtered."""
        for stamp in self.samples.keys() & other.samples.keys():
            ours, theirs = self.samples[stamp], other.samples[stamp]
            fewer, more = sorted((ours[np.isfinite(ours)], theirs[np.isfinite(theirs)]), key=len)
            if len(fewer) and np.isin(fewer, more).mean() > 0.9:
                return self.frame == other.frame
        return False


def namespace_of(name: str) -> str:
    return name.rpartition("/")[0]


def last_part(name: str) -> str:
    return name.rpartition("/")[2]


class Survey:
    def __init__(self, spool: sqlite3.Connection) -> None:
        self._spool = spool
        self._tracks: list[Track] = []
        self.channels: set[Channel] = set()
        self.lasers: dict[tuple[str, str], Laser] = {}
        self.odometry: dict[str, Track] = {}
        """By topic."""
        self.trees: dict[str, dict[str, Track]] = {}
        """By the namespace of the tf topic, then by child frame."""

    def wants(self, channel: Channel) -> bool:
        self.channels.add(channel)
        if channel.encoding not in decode.ENCODINGS:
            return False
        if channel.type in decode.TF_TYPES:
            return last_part(channel.topic) in ("tf", "tf_static")
        return channel.type in (*decode.SCAN_TYPES, decode.ODOMETRY_TYPE)

    def take(self, message: Message) -> None:
        content, (topic, type_name, _) = decode.decode(message), message.channel
        if type_name in decode.TF_TYPES:
            self._take_edges(topic, content.transforms, message.received)
            return
        moment = Moment(seconds(content.header.stamp), message.received)
        frame = frame_name(content.header.frame_id)
        if type_name in decode.SCAN_TYPES:
            self._take_scan(topic, frame, content, moment)
        elif values := values_of(content.pose.pose.position, content.pose.pose.orientation):
            if topic not in self.odometry:
                self.odometry[topic] = self._track(frame, frame_name(content.child_frame_id))
            self.odometry[topic].add(moment, values)

    def finish(self) -> None:
        for track in self._tracks:
            track.flush()

    def _take_scan(self, topic: str, frame: str, scan: Any, moment: Moment) -> None:
        ranges = decode.ranges_of(scan)
        if (topic, frame) not in self.lasers and len(self.lasers) == MAX_LASERS:
            raise BrokenDataError(f"the bag is over the limit of {MAX_LASERS} lasers")
        laser = self.lasers.setdefault((topic, frame), Laser(topic, frame, moment))
        laser.count += 1
        laser.earliest = min(laser.earliest, moment.stamp)
        laser.latest = max(laser.latest, moment.stamp)
        if laser.count <= SAMPLE_SCANS:
            laser.samples[moment.stamp] = ranges[:SAMPLE_BEAMS].copy()
            laser.view_rad = max(laser.view_rad, abs(scan.angle_increment) * len(ranges))

    def _take_edges(self, topic: str, edges: list[Any], received: float) -> None:
        tree = self.trees.setdefault(namespace_of(topic), {})
        for edge in edges:
            parent, child = frame_name(edge.header.frame_id), frame_name(edge.child_frame_id)
            values = values_of(edge.transform.translation, edge.transform.rotation)
            if not (values and parent and child and parent != child):
                continue
            if child not in tree:
                tree[child] = self._track(parent, child)
            if tree[child].parent != parent:
                continue
            if topic.endswith("_static"):
                tree[child].set_static(values)
            else:
                tree[child].add(Moment(seconds(edge.header.stamp), received), values)

    def _track(self, parent: str, child: str) -> Track:
        if len(self._tracks) == MAX_TRACKS:
            raise BrokenDataError(f"the bag is over the limit of {MAX_TRACKS:,} frames")
        self._tracks.append(Track(self._spool, len(self._tracks), parent, child))
        return self._tracks[-1]
