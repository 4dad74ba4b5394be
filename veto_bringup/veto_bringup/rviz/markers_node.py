"""Publishes as markers what rviz has no display of its own for."""

import contextlib
import time
from typing import Any

from veto_bringup.rviz import config, markers
from veto_common.errors import VetoError
from veto_common.health import Health, Level
from veto_common.merged_tracks import Disc, MergedTracks
from veto_common.ros import topics
from veto_common.ros.cdr import codec_for
from veto_common.ros.map_reader import MapReader
from veto_common.ros.node import VetoNode, run_node
from veto_mapping.nodes.grid_message import grid_from

WALLS_PERIOD_S, PEOPLE_PERIOD_S, TRACKS_PERIOD_S = 2.0, 0.1, 0.1


class MarkersNode(VetoNode):
    def __init__(self) -> None:
        super().__init__("markers")
        self._map: Any = None
        self._problem = "waiting for /map"
        self._people: dict[str, tuple[float, Any]] = {}
        self._walls = self.publisher(config.WALLS)
        self._operators = self.publisher(config.OPERATORS)
        self._people_inbox = self.inbox(topics.PEOPLE)
        self._merged = MergedTracks()
        self._radii: dict[str, float] = {}
        self._places: dict[str, tuple[float, float]] = {}
        self._tracks = self.publisher(config.TRACKS)
        self._tracks_inbox, self._fleet_inbox = self.inbox(topics.TRACKS), self.inbox(topics.FLEET)
        self.subscribe(topics.ROSTER, self._on_roster)
        zones = self.publisher(config.ZONES)
        self.subscribe(topics.WORLD, lambda world: zones.publish(markers.zone_markers(world)))
        MapReader(self, self._on_map)
        self.every(WALLS_PERIOD_S, self._show_walls)
        self.every(PEOPLE_PERIOD_S, self._show_people)
        self.every(TRACKS_PERIOD_S, self._show_tracks)

    def health(self) -> Health:
        return Health(Level.WARN if self._problem else Level.OK, self._problem or "Publishing")

    def _on_map(self, message: Any) -> None:
        self._map = message

    def _show_walls(self) -> None:
        message, self._map = self._map, None
        if message is None:
            return
        try:
            self._walls.publish(markers.wall_markers(grid_from(message)))
            self._problem = ""
        except VetoError as error:
            self._problem = f"/map cannot be used: {error}"

    def _show_people(self) -> None:
        now = time.monotonic()
        if news := {m.viewer_id: (now, m.people) for m in self._people_inbox.drain()}:
            heard = (self._people | news).items()
            self._people = {v: seen for v, seen in heard if now - seen[0] < markers.PERSON_LIFE_S}
            everyone = (person for _, people in self._people.values() for person in people)
            self._operators.publish(markers.people_markers(everyone))

    def _on_roster(self, roster: Any) -> None:
        infos = [entry.info for entry in roster.robots if entry.online]
        self._radii = {info.name: max(info.front, info.rear, info.width / 2) for info in infos}

    def _robot_discs(self) -> list[Disc]:
        for data, _ in self._fleet_inbox.drain_with_info(raw=True):
            with contextlib.suppress(ValueError):
                for update in codec_for(topics.FLEET.type).decode(data).robots:
                    self._places[update.state.name] = (update.state.x, update.state.y)
        self._places = {name: at for name, at in self._places.items() if name in self._radii}
        return [(x, y, self._radii[name]) for name, (x, y) in self._places.items()]

    def _show_tracks(self) -> None:
        now = time.monotonic()
        for message in self._tracks_inbox.drain():
            self._merged.hear(message, now)
        self._tracks.publish(markers.track_markers(self._merged.current(self._robot_discs(), now)))


def main() -> int:
    return run_node(MarkersNode)
