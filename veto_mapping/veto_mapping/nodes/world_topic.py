"""Publishes /veto/world: the map's places and zones, and those of the scene."""

from collections.abc import Iterable
from typing import Any

from veto_common.ros import topics
from veto_common.ros.convert import place_message, zone_message
from veto_common.ros.node import VetoNode
from veto_common.ros.scene_marks import SCENE_MARKS, marks_from
from veto_mapping.maps.annotations import with_marks
from veto_mapping.maps.building import BuildingMap
from veto_msgs import msg


class WorldTopic:
    def __init__(
        self, node: VetoNode, building: BuildingMap, is_live: bool, await_scene: bool
    ) -> None:
        """With `await_scene` it is silent until the scene is known. Robots then keep the zones
        that they have, or stand still if they have had none."""
        self.awaits_scene = await_scene
        self._own = self._building = building
        self._is_live = is_live
        self._bounds: list[float] = []
        self._publisher = node.publisher(topics.WORLD)
        node.subscribe(SCENE_MARKS, self._on_scene)

    def set_bounds(self, bounds: Iterable[float]) -> None:
        self._bounds = list(bounds)
        self._publish()

    def _on_scene(self, scene: Any) -> None:
        self._building, self.awaits_scene = with_marks(self._own, *marks_from(scene)), False
        self._publish()

    def _publish(self) -> None:
        if self._bounds and not self.awaits_scene:
            world = msg.World(
                name=self._building.name,
                bounds=self._bounds,
                places=[place_message(place) for place in self._building.places],
                zones=[zone_message(zone) for zone in self._building.zones],
                live=self._is_live,
            )
            self._publisher.publish(world)
