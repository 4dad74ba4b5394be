"""Publishes a bag's messages as the lab did, and keeps repeating them while the replay rests."""

import math
from collections.abc import Iterable, Mapping
from typing import Any

from rclpy.exceptions import InvalidTopicNameException
from rclpy.publisher import Publisher

from veto_bags import topics as recorded
from veto_bags.entries import SECOND, Channel, Entry
from veto_common.errors import VetoError
from veto_common.ros import topics as t
from veto_common.ros.driving_names import can_drive
from veto_common.ros.message_types import import_type, type_name
from veto_common.ros.node import VetoNode
from veto_msgs import msg

PLAYED_ELSEWHERE = (t.SURFACES, t.PICTURES)
OF_THE_LAB = [
    topic
    for topic in recorded.OF_THE_LAB
    if topic not in (t.DIAGNOSTICS, t.DELAYS, *PLAYED_ELSEWHERE)
]
OF_A_ROBOT = {topic.name: topic for topic in (*recorded.OF_A_ROBOT, *recorded.WHILE_WATCHED)}
"""No robot takes a command from these two lists. Beside them, a replay publishes only the lab's own
topics, and of those none that could drive."""
FROM_LIVE_LEVEL = (t.LEVEL.name, t.ROOMS.name)
REPEAT_S = 0.25
SILENT_AFTER = SECOND
"""What had fallen silent in the recording does so in the replay."""
PEOPLE_SILENT_AFTER = 2 * SECOND
ROBOTS_PER_BATCH = 20
EXTRA_DEPTH = 20


class ReplayPublisher:
    def __init__(self, node: VetoNode, builds_level: bool) -> None:
        self.topics: dict[str, t.Topic] = {}
        self._node = node
        self._left_out = FROM_LIVE_LEVEL if builds_level else ()
        self._publishers: dict[str, Publisher] = {}
        self._latched: dict[object, bytes] = {}
        self._repeated_at = -math.inf
        self._newest: dict[str, Entry] = {}
        self._telemetry: dict[str, tuple[int, Any]] = {}
        self._readings: dict[str, Any] = {}
        self._proximity: dict[str, Any] = {}
        self._routes: dict[str, Any] = {}
        self._people: dict[str, tuple[int, Any]] = {}
        self._tracks: dict[str, Entry] = {}
        self._extra = set[str]()
        self._played_at = 0
        self.offer([t.FLEET.name])

    def offer(self, names: Iterable[str]) -> None:
        """Of these topics of the bag, take on those that may be played."""
        of_the_lab = {topic.name: topic for topic in OF_THE_LAB}
        for name in set(names).difference(self.topics, self._left_out, self._extra):
            robot, _, rest = name[1:].partition("/")
            topic = of_the_lab.get(name)
            if not topic and rest in OF_A_ROBOT and robot.isidentifier() and robot.isascii():
                topic = OF_A_ROBOT[rest].of(robot)
            if topic:
                qos = t.latched(t.FLEET_DEPTH) if name in recorded.SHARED else topic.qos
                if topic is t.TRACKS:
                    # One writer stands in for every robot's.
                    qos = t.best_effort(t.FLEET_DEPTH)
                self.topics[name] = topic
                self._publishers[name] = self._node.create_publisher(topic.type, name, qos)

    def offer_extra(self, channels: Mapping[str, Channel]) -> None:
        """Take on the lab's own topics, where their types are installed."""
        for name in channels.keys() - self.topics.keys() - self._extra:
            channel = channels[name]
            is_command = name.startswith(f"{recorded.INPUT_PREFIX}/") or can_drive(
                name, channel.type
            )
            if is_command or recorded.is_recorded_anyway(name, ()) or _is_a_robots(channel):
                continue
            self._extra.add(name)
            qos = (t.latched if channel.is_latched else t.reliable)(EXTRA_DEPTH)
            try:
                topic = t.Topic(name, import_type(channel.type), qos)
                self._publishers[name], self.topics[name] = self._node.publisher(topic), topic
            except (VetoError, InvalidTopicNameException) as error:
                self._node.log.warning(f"{name} is not played: {error}")

    def clear(self) -> None:
        """Before a jump."""
        self._routes = {
            robot: msg.Route(robot=robot, phase="idle", goal=[math.nan] * 3)
            for robot in self._routes
        }
        for known in (self._newest, self._telemetry, self._readings, self._proximity):
            known.clear()
        self._people = {viewer: (0, people) for viewer, (_, people) in self._people.items()}
        for robot in self._tracks:
            self._publishers[t.TRACKS.name].publish(msg.Tracks(robot=robot))
        self._tracks.clear()
        self._repeated_at = -math.inf

    def play(self, entries: list[Entry], at: int, now: float) -> None:
        """`at` is the bag's time, and `now` the monotonic clock's."""
        newest: dict[str, Entry] = {}
        tracks: dict[str, Entry] = {}
        heard = set[str]()
        for entry in entries:
            name = entry.channel.topic
            if name == t.TELEMETRY.name:
                heard.add(self._hear_robot(entry))
            elif name in (t.FLEET.name, t.ROUTES.name, t.PEOPLE.name):
                self._hear(entry, self.topics[name])
            elif name == t.TRACKS.name:
                tracks[recorded.message_of(entry, t.TRACKS).robot] = entry
            elif name in self._extra:
                self._publishers[name].publish(entry.data)
                self._newest[name] = entry
            elif name in recorded.SHARED:
                self._latch(entry.data, entry)
            elif name in (t.TF.name, t.EVENTS.name):
                self._publishers[name].publish(entry.data)
            else:
                newest[name] = entry
        for name, entry in newest.items():
            if entry.channel.is_latched:
                self._latch(name, entry)
            else:
                self._publishers[name].publish(entry.data)
                self._newest[name] = entry
        if now - self._repeated_at >= REPEAT_S:
            self._repeated_at = now
            self._repeat(at, newest)
            heard.update(self._telemetry)
            tracks = self._tracks | tracks
        self._played_at = at
        self._publish_tracks(tracks, at)
        self._publish_fleet(heard, at, now)

    def _latch(self, key: object, entry: Entry) -> None:
        if self._latched.get(key) != entry.data:
            self._latched[key] = entry.data
            self._publishers[entry.channel.topic].publish(entry.data)

    def _hear_robot(self, entry: Entry) -> str:
        telemetry = recorded.message_of(entry, t.TELEMETRY)
        robot: str = telemetry.state.name
        self._telemetry[robot] = entry.time, telemetry
        if telemetry.lasers or telemetry.sonar:
            self._readings[robot] = telemetry
        return robot

    def _hear(self, entry: Entry, topic: t.Topic) -> None:
        message = recorded.message_of(entry, topic)
        if topic is t.FLEET:
            self._proximity |= {u.state.name: u for u in message.robots if u.has_proximity}
            return
        if topic is t.ROUTES:
            self._routes[message.robot] = message
        else:
            self._people[message.viewer_id] = entry.time, message
        self._publishers[topic.name].publish(entry.data)

    def _repeat(self, at: int, just_sent: dict[str, Entry]) -> None:
        for name, entry in self._newest.items():
            is_watched = name == t.ROSTER.name or "/camera/" in name
            # For a display that is opened, or starts afresh, while the replay rests.
            is_watched |= name in self._extra and at == self._played_at
            if is_watched and name not in just_sent and at - entry.time <= SILENT_AFTER:
                self._publishers[name].publish(entry.data)
        for route in self._routes.values():
            self._publishers[t.ROUTES.name].publish(route)
        for viewer, (time, people) in self._people.items():
            is_there = at - time <= PEOPLE_SILENT_AFTER
            self._publishers[t.PEOPLE.name].publish(
                people if is_there else msg.People(viewer_id=viewer)
            )

    def _publish_tracks(self, by_robot: dict[str, Entry], at: int) -> None:
        self._tracks |= by_robot
        for entry in by_robot.values():
            if at - entry.time <= SILENT_AFTER:
                self._publishers[t.TRACKS.name].publish(entry.data)

    def _publish_fleet(self, robots: Iterable[str], at: int, now: float) -> None:
        updates = []
        for robot in robots:
            time, telemetry = self._telemetry[robot]
            if at - time > SILENT_AFTER:
                continue
            update = msg.RobotUpdate(state=telemetry.state)
            # Pages take the data's age from the beacon, and a repeated state for no news.
            update.state.beacon = now
            if readings := self._readings.get(robot):
                update.has_readings = True
                update.lasers, update.sonar = readings.lasers, readings.sonar
            if near := self._proximity.get(robot):
                update.has_proximity = True
                update.near_walls, update.near_obstacles = near.near_walls, near.near_obstacles
            updates.append(update)
        for first in range(0, len(updates), ROBOTS_PER_BATCH):
            batch = msg.Fleet(robots=updates[first : first + ROBOTS_PER_BATCH])
            self._publishers[t.FLEET.name].publish(batch)


def _is_a_robots(channel: Channel) -> bool:
    """Whether it has the name and the type of one of VETO's topics of a robot."""
    rest = channel.topic[1:].partition("/")[2]
    known = (*OF_A_ROBOT.values(), *recorded.ROBOT_INPUTS)
    return any((topic.name, type_name(topic.type)) == (rest, channel.type) for topic in known)
