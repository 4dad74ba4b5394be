"""Publishes a map file as an occupancy grid, a list of places and a 3D level; or, with
`map:=live`, the places and the level of whatever /map others publish."""

from dataclasses import replace
from pathlib import Path

from veto_common.errors import VetoError
from veto_common.health import Health, Level
from veto_common.places import Place
from veto_common.ros.node import VetoNode, run_node
from veto_mapping.maps.annotations import annotate_from_lab
from veto_mapping.maps.building import BuildingMap, blank_building
from veto_mapping.maps.load import load_map
from veto_mapping.nodes.fixed_level import FixedLevelServer
from veto_mapping.nodes.live_level import LiveLevelServer
from veto_mapping.nodes.world_topic import WorldTopic

LIVE = "live"


class MapServer(VetoNode):
    def __init__(self) -> None:
        super().__init__("map_server")
        path = self.setting("map", "", "The ARIA .map or Nav2 .yaml file to publish, or 'live'")
        lab = self.setting("lab", "", "A lab file whose zones and goals are added to the map")
        changes = self.setting("lab_changes", "", "YAML that is laid over that file")
        saved = self.setting(
            "places_from", "", "A map file whose places and zones a live map keeps"
        )
        await_scene = self.setting(
            "await_scene", False, "Publish /veto/world only once the scene's zones are known"
        )
        scan = self.setting("scan", "", "A mesh or a point cloud to show as the level")
        near: list[float] = self.list_setting("scan_near", [], "Its rough x, y and perhaps yaw")
        if not path:
            raise VetoError("the map server needs a file: pass --ros-args -p map:=FILE, or live.")
        if saved and path != LIVE:
            raise VetoError("places_from goes only with map:=live.")
        building = _live_building(saved) if path == LIVE else load_map(Path(path).expanduser())
        if lab:
            building = annotate_from_lab(building, Path(lab), changes)
        self._world = WorldTopic(self, building, path == LIVE, await_scene)
        self._server: LiveLevelServer | FixedLevelServer
        if path == LIVE:
            self._server = LiveLevelServer(self, building, self._world)
        else:
            hint = Place("", "", *near) if len(near) in (2, 3) else None
            file = Path(scan).expanduser() if scan else None
            self._server = FixedLevelServer(self, building, self._world, file, hint)

    def health(self) -> Health:
        if self._world.awaits_scene:
            return Health(Level.WARN, "waiting for the scene node's zones")
        return self._server.health()

    def close(self) -> None:
        self._server.close()


def _live_building(saved: str) -> BuildingMap:
    empty = blank_building()
    if not saved:
        return empty
    earlier = load_map(Path(saved).expanduser())
    return replace(empty, places=earlier.places, zones=earlier.zones)


def main() -> int:
    return run_node(MapServer)
