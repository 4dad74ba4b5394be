"""The people that the robots see, for a node that needs to know."""

import time

from veto_common.merged_tracks import Disc, MergedTracks, Person
from veto_common.ros import topics
from veto_common.ros.convert import rows_from
from veto_common.ros.node import VetoNode

NEIGHBOUR_COLUMNS = 8


class PeopleReader:
    """Call `read` several times a second."""

    def __init__(self, node: VetoNode) -> None:
        self._merged = MergedTracks()
        self._robots: list[Disc] = []
        self._tracks, self._neighbours = node.inbox(topics.TRACKS), node.inbox(topics.NEIGHBOURS)

    def read(self) -> list[Person]:
        now = time.monotonic()
        for tracks in {each.robot: each for each in self._tracks.drain()}.values():
            if tracks.people:
                self._merged.hear(tracks, now)
        for news in self._neighbours.drain():
            rows = rows_from(news.rows, NEIGHBOUR_COLUMNS).tolist()
            self._robots = [(x, y, max(a, b, width / 2)) for x, y, *_, a, b, width in rows]
        return self._merged.current(self._robots, now).people
