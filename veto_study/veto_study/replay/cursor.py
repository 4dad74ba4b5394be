"""Reads a bag forwards, and after a jump gives what is needed to know how things stood."""

import itertools
from collections import deque
from collections.abc import Collection, Container

from veto_study.bag.reader import Bag
from veto_study.bag.records import SECOND, Entry

LOOK_BACK = 3 * SECOND
"""Whatever is not latched is repeated sooner than this."""
MOST_SHARED = 1000


class Cursor:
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
        bag, latched = self._bag, list[Entry]()
        for topic, channel in bag.channels.items():
            if channel.is_latched and topic in self.topics:
                latched += self._latched(topic, to)
        self._ahead.clear()
        self._next_chunk = bag.chunk_after(to - LOOK_BACK)
        return latched + [entry for entry in self.advance(to) if not entry.channel.is_latched]

    def _latched(self, topic: str, to: int) -> list[Entry]:
        if topic in self._shared:
            count = 0 if topic in self._given_whole else MOST_SHARED
            self._given_whole.add(topic)
            return [*itertools.islice(self._bag.newest_first(topic, self._bag.last), count)][::-1]
        # Before its first message, the first is better than what a later moment left behind.
        entry = next(self._bag.newest_first(topic, to), None) or self._bag.oldest(topic)
        return [entry] if entry else []
