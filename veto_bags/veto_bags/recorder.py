"""Collects a lab's messages, undecoded and in order, for a bag."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from typing import Any, NamedTuple

from rclpy.qos import QoSProfile

from veto_bags import topics as recorded
from veto_bags.asset_files import AssetFetcher
from veto_bags.blocks import BlockAsker
from veto_bags.entries import SECOND, Channel, Entry
from veto_common.errors import VetoError
from veto_common.ros import topics
from veto_common.ros.driving_names import can_drive
from veto_common.ros.map_reader import MapReader
from veto_common.ros.message_types import import_type
from veto_common.ros.node import Inbox, VetoNode
from veto_common.ros.publishers import qos_for_reading

POLL_S = 0.05
WATCH_S = 0.5
MAP_GAP = SECOND
"""A live map changes several times a second, and is large."""
PICTURES_QUEUED = 10


class Selection(NamedTuple):
    """What the lab file's `record` adds."""

    patterns: tuple[str, ...] = ()
    commands: tuple[str, ...] = ()
    """Topics that make something act. They are renamed, as all commands are."""
    video: str = "watched"


class Recorder:
    """Call `collect` every POLL_S. Times are of the calendar, but never jump with it."""

    def __init__(
        self, node: VetoNode, robots: Sequence[str], selection: Selection | None = None
    ) -> None:
        self._node = node
        self._epoch = time.time_ns() - time.monotonic_ns()
        self._newest_time = self._map_time = 0
        self._map: Any = None
        self._inboxes: dict[Channel, Inbox] = {}
        self._latched: dict[object, Entry] = {}
        self._assets = AssetFetcher(node)
        self._blocks = BlockAsker(node)
        self.trouble = ""
        """Why a topic that was asked for is not recorded."""
        self._selection = selection or Selection()
        self._is_resting = False
        self._robots: list[str] = []
        self._usual = [_reading(t, t.qos) for t in recorded.OF_THE_LAB if t is not topics.MAP]
        self._usual += map(_reading_input, recorded.LAB_INPUTS)
        self._extra: dict[str, tuple[Channel, topics.Topic]] = {}
        self._add_robots(robots)
        self._follow_graph()
        MapReader(node, self._on_map)
        node.every(WATCH_S, self._follow_graph)

    def set_resting(self, is_resting: bool) -> None:
        """Between bags it follows only what is latched, which the next one must start with."""
        self._is_resting = is_resting
        self._follow_graph()

    def now(self) -> int:
        """A time for an entry of one's own, which no later entry will be before."""
        self._newest_time = self._epoch + time.monotonic_ns()
        return self._newest_time

    def latched(self) -> list[Entry]:
        """What a bag that begins now must start with."""
        now = self.now()
        self._blocks.begin_bag()
        return [entry._replace(time=now) for entry in self._latched.values()]

    def collect(self) -> list[Entry]:
        taken = [
            (channel, data, info["received_timestamp"])
            for channel, inbox in self._inboxes.items()
            for data, info in inbox.drain_with_info(raw=True)
        ]
        earliest = self._newest_time
        now = self.now()
        offset = now - time.time_ns()
        entries = [
            Entry(max(earliest, min(received + offset, now)) if received else now, channel, data)
            for channel, data, received in taken
        ]
        if self._map is not None and now - self._map_time >= MAP_GAP:
            entries.append(recorded.entry_of(now, topics.MAP, self._map))
            self._map, self._map_time = None, now
        if asset := self._assets.work(self._latched.get(topics.SCENE.name)):
            entries.append(recorded.entry_of(now, topics.ASSET_FILES, asset))
        entries.sort(key=lambda entry: entry.time)
        for entry in entries:
            self._blocks.see(entry)
            if entry.channel.is_latched:
                topic = entry.channel.topic
                key = entry.data if topic in recorded.SHARED else topic
                # To the end, so that they stay in the order in which they last came.
                self._latched.pop(key, None)
                self._latched[key] = entry
                if topic == topics.ROBOTS.name:
                    self._add_robots(recorded.robot_named_in(entry))
        return entries

    def forget(self) -> None:
        """The lab has been replaced by another."""
        self._latched, self._map = {}, None
        self._assets.forget()

    def _on_map(self, grid: Any) -> None:
        self._map = grid

    def _follow_graph(self) -> None:
        """Keeps a subscription to all that is to be recorded now, and to nothing else."""
        wanted = {
            channel: topic
            for channel, topic in self._wanted()
            if channel.is_latched or not self._is_resting
        }
        for channel in self._inboxes.keys() - wanted.keys():
            self._node.destroy_subscription(self._inboxes.pop(channel).subscription)
        for channel, topic in wanted.items():
            if channel not in self._inboxes:
                self._inboxes[channel] = self._node.inbox(topic)

    def _wanted(self) -> Iterator[tuple[Channel, topics.Topic]]:
        yield from self._usual
        video, readers_of = self._selection.video, self._node.count_subscribers
        for robot in self._robots:
            # A bag holds JPEG, so that a replay can start at any picture.
            is_streamed = readers_of(topics.VIDEO.of(robot).name) > 0
            for topic in recorded.of_each(recorded.WHILE_WATCHED, [robot]):
                is_read = readers_of(topic.name) > (recorded.channel_of(topic) in self._inboxes)
                if video == "always" or (video == "watched" and (is_streamed or is_read)):
                    yield _reading(topic, topic.reader_qos, depth=PICTURES_QUEUED)
        if any(self._selection.patterns):
            self._find_extra_topics()
            yield from self._extra.values()

    def _add_robots(self, robots: Sequence[str]) -> None:
        new = [robot for robot in robots if robot not in self._robots]
        self._robots += new
        self._usual += [_reading(t, t.qos) for t in recorded.of_each(recorded.OF_A_ROBOT, new)]
        self._usual += map(_reading_input, recorded.of_each(recorded.ROBOT_INPUTS, new))

    def _find_extra_topics(self) -> None:
        """A topic stays on the list when its publishers go, so that none of its last is lost."""
        self.trouble = ""
        for name, _ in self._node.get_topic_names_and_types():
            is_chosen = any(fnmatchcase(name, pattern) for pattern in self._selection.patterns)
            if not is_chosen or "/_" in name or recorded.is_recorded_anyway(name, self._robots):
                continue
            if not (publishers := self._node.get_publishers_info_by_topic(name)):
                continue
            full_type = publishers[0].topic_type
            try:
                kind = import_type(full_type)
            except VetoError as error:
                self.trouble = f"{name} is left out: {error}"
                continue
            qos = qos_for_reading([each.qos_profile for each in publishers], topics.FLEET_DEPTH)
            is_command = can_drive(name, full_type, self._selection.commands)
            prefix = recorded.INPUT_PREFIX if is_command else ""
            self._extra[name] = _reading(topics.Topic(name, kind, qos), qos, prefix)


def _reading(
    topic: topics.Topic, like: Any, prefix: str = "", depth: int = topics.FLEET_DEPTH
) -> tuple[Channel, topics.Topic]:
    # Writers keep only their last few messages, so a reader that stalls never blocks one.
    qos = QoSProfile(depth=depth, reliability=like.reliability, durability=like.durability)
    return recorded.channel_of(topic, prefix), replace(topic, reader_qos=qos)


def _reading_input(topic: topics.Topic) -> tuple[Channel, topics.Topic]:
    return _reading(topic, topic.reader_qos or topic.qos, recorded.INPUT_PREFIX)
