"""Plays a bag that VETO recorded, under the control of a viewer node."""

import contextlib
import itertools
import time
from collections import ChainMap, deque
from collections.abc import Collection, Container
from pathlib import Path
from typing import Any

from rclpy.time import Time
from rosgraph_msgs.msg import Clock

from veto_bags.asset_files import serve_assets
from veto_bags.blocks import BlockReplay
from veto_bags.entries import SECOND, Entry
from veto_bags.indexed import Bag
from veto_bags.replay.playhead import Playhead
from veto_bags.replay.publisher import ReplayPublisher
from veto_bags.replay.survey import Survey
from veto_bags.topics import SHARED, message_of
from veto_common.errors import VetoError
from veto_common.health import Health, Level
from veto_common.ros import topics
from veto_common.ros.blocks import STREAMS
from veto_common.ros.cdr import codec_for
from veto_common.ros.node import VetoNode, run_node
from veto_msgs import msg
from veto_msgs.srv import ControlPlayback

LOOK_BACK = 3 * SECOND
"""Whatever is not latched is repeated sooner than this."""
MAX_SHARED = 1000


class Cursor:
    """Reads a bag forwards, and after a jump gives what is needed to know how things stood."""

    def __init__(self, bag: Bag, topics: Collection[str], shared: Container[str]) -> None:
        """Of the latched topics, `shared` ones are given whole and once, and others as last."""
        self.topics = topics
        self._bag = bag
        self._shared = shared
        self._given_whole = set[str]()
        self._next_chunk = 0
        self._ahead = deque[Entry]()

    def advance(self, until: int) -> list[Entry]:
        chunks = self._bag.chunks
        while self._next_chunk < len(chunks) and chunks[self._next_chunk].first <= until:
            chunk = chunks[self._next_chunk]
            self._ahead += chunk.file.entries(chunk, self.topics)
            self._next_chunk += 1
        due = []
        while self._ahead and self._ahead[0].time <= until:
            due.append(self._ahead.popleft())
        return due

    def jump(self, to: int) -> list[Entry]:
        bag = self._bag
        latched = list[Entry]()
        for topic, channel in bag.channels.items():
            if channel.is_latched and topic in self.topics:
                latched += self._latched(topic, to)
        self._ahead.clear()
        self._next_chunk = bag.chunk_after(to - LOOK_BACK)
        return latched + [entry for entry in self.advance(to) if not entry.channel.is_latched]

    def _latched(self, topic: str, to: int) -> list[Entry]:
        if topic in self._shared:
            count = 0 if topic in self._given_whole else MAX_SHARED
            self._given_whole.add(topic)
            return [*itertools.islice(self._bag.newest_first(topic, self._bag.last), count)][::-1]
        # Before its first message, the first is better than what a later moment left behind.
        entry = next(self._bag.newest_first(topic, to), None) or self._bag.oldest(topic)
        return [entry] if entry else []


# Where a replay opens. A bag begins while its lab is still starting, with no robot to show.

LEAD_IN = SECOND // 2
"""At its very start a bag has not yet heard from everyone."""
LONGEST_START = 60 * SECOND


def opening_of(bag: Bag) -> int:
    """The time at which the robots have come online, and nothing has happened yet."""
    opening = bag.first + LEAD_IN
    online = 0
    for entry in bag.entries((topics.ROSTER.name, topics.TELEMETRY.name)):
        if entry.time > bag.first + LONGEST_START:
            break
        if entry.channel.topic == topics.TELEMETRY.name:
            with contextlib.suppress(ValueError):
                if codec_for(topics.TELEMETRY.type).decode(entry.data).state.source:
                    break
            continue
        robots = message_of(entry, topics.ROSTER).robots
        if (count := sum(robot.online for robot in robots)) > online:
            opening = max(opening, entry.time)
            online = count
        if any(robot.driver_id for robot in robots):
            break
    return opening


STEP_S = 0.04
SURVEY_S = 0.015
REPORT_S = 0.2
LOOK_S = 1.0
STOPPED_GROWING_S = 10.0
"""A bag that was never closed and has not grown for this long has ended in a crash."""


class PlayerNode(VetoNode):
    def __init__(self) -> None:
        super().__init__("player")
        if not (path := self.setting("bag", "", "The bag's folder, or one of its files")):
            raise VetoError("the player needs the parameter bag.")
        self._name = self.setting("title", Path(path).name, "What the page calls it")
        self._bag = Bag(Path(path))
        speed = self.setting("speed", 1.0, "A multiple of real time")
        paused = self.setting("paused", False, "Wait for Play")
        builds_level = self.setting("live", False, "A map server makes the level from /map")
        self._head = Playhead(time.monotonic(), speed, paused)
        self._publisher = ReplayPublisher(self, builds_level)
        self._blocks = {each.updates.name: BlockReplay(self, self._bag, each) for each in STREAMS}
        played = ChainMap[str, Any](self._blocks, self._publisher.topics)
        self._cursor = Cursor(self._bag, played, SHARED)
        self._survey = Survey(self._bag)
        self._jumps = -1
        self._opening = opening_of(self._bag)
        self._has_surveyed = False
        self._reported_damage = 0
        self._grew_at = time.monotonic()
        self._clock_topic = self.publisher(topics.CLOCK)
        self._playback = self.publisher(topics.PLAYBACK)
        self._overview = self.publisher(topics.OVERVIEW)
        self.create_service(ControlPlayback, topics.PLAYBACK_SERVICE, self._on_control)
        serve_assets(self, self._bag)
        self._look_at_bag()
        self.every(STEP_S, self._step)
        self.every(REPORT_S, self._report)
        self.every(LOOK_S, self._look_at_bag)

    def health(self) -> Health:
        values = {"position": f"{self._head.position:.1f}", "speed": self._head.speed}
        if damage := self._bag.damage:
            return Health(Level.WARN, str(damage[0]), values)
        return Health(Level.OK, "Paused" if self._head.paused else "Playing", values)

    def _look_at_bag(self) -> None:
        bag, head, last = self._bag, self._head, self._bag.last
        bag.catch_up()
        if bag.last != last:
            self._grew_at = time.monotonic()
            if not last:
                self._jumps, self._opening = -1, opening_of(bag)
        self._publisher.offer_extra(bag.channels)
        self._publisher.offer(bag.channels)
        head.duration = (bag.last - bag.first) / SECOND
        grows = not bag.is_closed and time.monotonic() - self._grew_at < STOPPED_GROWING_S
        head.growing = grows or not bag.chunks
        if self._has_surveyed:
            self._has_surveyed = False
            self._overview.publish(self._survey.message())
        for damage in bag.damage[self._reported_damage :]:
            self.log.warning(str(damage))
            self._reported_damage += 1

    def _step(self) -> None:
        self._play()
        self._has_surveyed |= self._survey.work(SURVEY_S)

    def _play(self) -> None:
        now = time.monotonic()
        head = self._head
        head.advance(now)
        at = max(self._bag.first + round(head.position * SECOND), self._opening)
        self._clock_topic.publish(Clock(clock=Time(nanoseconds=at).to_msg()))
        if head.jumps == self._jumps:
            entries = self._cursor.advance(at)
            for entry in (each for each in entries if each.channel.topic in self._blocks):
                self._blocks[entry.channel.topic].play(entry)
        else:
            self._jumps = head.jumps
            self._publisher.clear()
            entries = self._cursor.jump(at)
            for blocks in self._blocks.values():
                blocks.jump(at)
        others = [entry for entry in entries if entry.channel.topic not in self._blocks]
        self._publisher.play(others, at, now)
        for blocks in self._blocks.values():
            blocks.work()

    def _report(self) -> None:
        head = self._head
        self._playback.publish(
            msg.Playback(
                name=self._name,
                position=head.position,
                duration=head.duration,
                speed=head.speed,
                paused=head.paused,
                growing=head.growing,
                jumps=head.jumps,
            )
        )

    def _on_control(self, request: Any, response: Any) -> Any:
        try:
            self._head.control(request.action, request.value)
        except VetoError as error:
            response.reason = str(error)
            return response
        self._play()
        self._report()
        response.ok = True
        return response


def main() -> int:
    return run_node(PlayerNode)
