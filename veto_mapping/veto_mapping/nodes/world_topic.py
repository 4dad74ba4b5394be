"""Publishes /veto/world: the map's places and zones, and those of the scene."""

from collections.abc import Iterable
from typing import Any

from veto_common.places import GLASS, OBJECT, WALL, Place, Zone
from veto_common.ros import topics
from veto_common.ros.convert import place_message, zone_message
from veto_common.ros.node import VetoNode
from veto_common.ros.scene import marks_from
from veto_mapping.maps.annotations import with_marks
from veto_mapping.maps.building import BuildingMap
from veto_mapping.maps.corrections import NO_CORRECTIONS, Corrections, within_reach
from veto_msgs import msg


class WorldTopic:
    def __init__(
        self, node: VetoNode, building: BuildingMap, is_live: bool, await_scene: bool
    ) -> None:
        """With `await_scene` it is silent until the scene is known. Robots then keep the zones
        that they have, or stand still if they have had none."""
        self.awaits_scene = await_scene
        self.corrections = NO_CORRECTIONS
        self.grid = building.grid
        """The map as it is now, in which a robot must find room before an object."""
        self._building = building
        self._goals: tuple[Place, ...] = ()
        self._zones: tuple[Zone, ...] = ()
        self._is_live = is_live
        self._bounds: list[float] = []
        self._publisher = node.publisher(topics.WORLD)
        node.subscribe(topics.SCENE_MARKS, self._on_scene)

    def set_bounds(self, bounds: Iterable[float]) -> None:
        self._bounds = list(bounds)
        self._publish()

    def _on_scene(self, scene: Any) -> None:
        self._goals, self._zones = marks_from(scene)
        self.corrections = Corrections.among(self._goals, self._zones)
        self.awaits_scene = False
        self._publish()

    def _publish(self) -> None:
        if not self._bounds or self.awaits_scene:
            return
        # These keep their own kinds, so that pages draw them as what they are.
        walls = self.corrections.of_kind(WALL, GLASS)
        zones = tuple(zone for zone in self._zones if zone.kind not in (WALL, GLASS))
        building = with_marks(self._building, self._goals, zones)
        # First, so that a goal of the same name wins.
        objects = [within_reach(each, self.grid) for each in self._goals if each.kind == OBJECT]
        world = msg.World(
            name=building.name,
            bounds=self._bounds,
            places=[place_message(place) for place in (*objects, *building.places)],
            zones=[zone_message(zone) for zone in (*building.zones, *walls)],
            live=self._is_live,
        )
        self._publisher.publish(world)
