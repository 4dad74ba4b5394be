"""Publishes a map file as an occupancy grid, a list of places and a 3D level; or, with `map:=live`,
the places and the level of whatever /map others publish."""

import array
from dataclasses import replace
from pathlib import Path

from veto_common.errors import VetoError
from veto_common.health import Health, Level
from veto_common.ros import topics
from veto_common.ros.convert import place_message
from veto_common.ros.node import VetoNode, run_node
from veto_mapping.level.generate import generate_level
from veto_mapping.maps.annotations import annotate_from_lab
from veto_mapping.maps.building import BuildingMap, blank_building
from veto_mapping.maps.load import load_map
from veto_mapping.nodes.grid_message import grid_message
from veto_mapping.nodes.live_level import LiveLevelServer
from veto_mapping.nodes.world_topic import WorldTopic
from veto_msgs import msg

LIVE = "live"


class MapServer(VetoNode):
    def __init__(self) -> None:
        super().__init__("map_server")
        path = self.setting("map", "", "The ARIA .map or Nav2 .yaml file to publish, or 'live'")
        lab = self.setting("lab", "", "A lab file whose zones and goals are added to the map")
        saved = self.setting(
            "places_from", "", "A map file whose places and zones a live map keeps"
        )
        await_scene = self.setting(
            "await_scene", False, "Publish /veto/world only once the scene's zones are known"
        )
        if not path:
            raise VetoError("the map server needs a file: pass --ros-args -p map:=FILE, or live.")
        if saved and path != LIVE:
            raise VetoError("places_from goes only with map:=live.")
        building = _live_building(saved) if path == LIVE else load_map(Path(path).expanduser())
        if lab:
            building = annotate_from_lab(building, Path(lab))
        self._world = WorldTopic(self, building, path == LIVE, await_scene)
        self._live = LiveLevelServer(self, building, self._world) if path == LIVE else None
        if not self._live:
            self._health = self._publish_fixed(building, path)

    def health(self) -> Health:
        if self._world.awaits_scene:
            return Health(Level.WARN, "waiting for the scene node's zones")
        return self._live.health() if self._live else self._health

    def close(self) -> None:
        if self._live:
            self._live.close()

    def _publish_fixed(self, building: BuildingMap, path: str) -> Health:
        for warning in building.warnings:
            self.log.warning(warning)
        # Robots can be localised while the level is being generated.
        self.publisher(topics.MAP).publish(grid_message(self.stamp(), building.grid))
        self._world.set_bounds(building.grid.bounds)
        level = generate_level(building)
        self.publisher(topics.LEVEL).publish(msg.Level(glb=array.array("B", level.glb)))
        rooms = [place_message(label) for label in level.labels]
        self.publisher(topics.ROOMS).publish(msg.Rooms(rooms=rooms))
        return Health(
            Level.WARN if building.warnings else Level.OK,
            " ".join(building.warnings) or f"serving {building.name}",
            {"map": path, "walls": level.walls, "rooms": level.rooms, "triangles": level.triangles},
        )


def _live_building(saved: str) -> BuildingMap:
    empty = blank_building()
    if not saved:
        return empty
    earlier = load_map(Path(saved).expanduser())
    return replace(empty, places=earlier.places, zones=earlier.zones)


def main() -> int:
    return run_node(MapServer)
