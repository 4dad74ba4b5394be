"""Tracks every robot in /map from its telemetry, and publishes its map > NAME/odom edge."""

from typing import Any

from veto_common.errors import VetoError
from veto_common.geometry import Pose
from veto_common.health import Health, Level
from veto_common.readings import Fan
from veto_common.ros import topics
from veto_common.ros.node import run_node
from veto_mapping.localization.surface_map import SurfaceMap
from veto_mapping.localization.tracker import Tracker
from veto_mapping.nodes.grid_message import grid_from
from veto_mapping.nodes.pose_node import PoseNode


class Localizer(PoseNode[Tracker]):
    def __init__(self) -> None:
        super().__init__("localizer")
        self._surfaces: SurfaceMap | None = None
        self._map_problem = "waiting for /map"
        self.subscribe(topics.MAP, self._on_map)

    def health(self) -> Health:
        health = super().health()
        return health if self._surfaces else Health(Level.WARN, self._map_problem, health.values)

    def new_estimate(
        self, name: str, start: Pose, is_placed: bool, odom: Pose, epoch: int
    ) -> Tracker:
        return Tracker(start, odom, epoch)

    def see(self, name: str, fans: list[Fan], stamp: float) -> bool:
        if self._surfaces:
            self.estimates[name].see(self._surfaces, fans)
        return self._surfaces is not None

    def _on_map(self, message: Any) -> None:
        try:
            grid = grid_from(message)
            if not grid.occupied.any():
                raise VetoError("it has no occupied cell.")
        except VetoError as error:
            self._map_problem = f"/map cannot be used: {error}"
            self.log.warning(self._map_problem)
            return
        self._surfaces = SurfaceMap(grid)


def main() -> int:
    return run_node(Localizer)
