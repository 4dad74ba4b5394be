"""Publishes a map file as an occupancy grid, a list of places and a 3D level."""

import array
from pathlib import Path

from veto_common.errors import VetoError
from veto_common.health import Health, Level
from veto_common.ros import topics
from veto_common.ros.convert import place_message, zone_message
from veto_common.ros.node import VetoNode, run_node
from veto_mapping.level.generate import generate_level
from veto_mapping.maps.annotations import annotate_from_lab
from veto_mapping.maps.load import load_map
from veto_mapping.nodes.grid_message import grid_message
from veto_msgs import msg


class MapServer(VetoNode):
    def __init__(self) -> None:
        super().__init__("map_server")
        path = self.setting("map", "", "The ARIA .map or Nav2 .yaml file to publish")
        if not path:
            raise VetoError("the map server needs a file: pass --ros-args -p map:=FILE.")
        building = load_map(Path(path).expanduser())
        if lab := self.setting("lab", "", "A lab file whose zones and goals are added to the map"):
            building = annotate_from_lab(building, Path(lab))
        for warning in building.warnings:
            self.log.warning(warning)
        # Robots can be localised while the level is being generated.
        self.publisher(topics.MAP).publish(grid_message(self.stamp(), building.grid))
        world = msg.World(
            name=building.name,
            bounds=building.grid.bounds,
            places=[place_message(place) for place in building.places],
            zones=[zone_message(zone) for zone in building.zones],
        )
        self.publisher(topics.WORLD).publish(world)
        level = generate_level(building)
        self.publisher(topics.LEVEL).publish(msg.Level(glb=array.array("B", level.glb)))
        self._health = Health(
            Level.WARN if building.warnings else Level.OK,
            " ".join(building.warnings) or f"serving {building.name}",
            {"map": path, "walls": level.walls, "rooms": level.rooms, "triangles": level.triangles},
        )

    def health(self) -> Health:
        return self._health


def main() -> int:
    return run_node(MapServer)
