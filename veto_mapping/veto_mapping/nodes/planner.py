"""Plans paths through /map for every robot."""

import time
from typing import Any

import numpy as np

from veto_common.errors import VetoError
from veto_common.health import Health, Level
from veto_common.merged_tracks import Person
from veto_common.places import ERASE, Zone
from veto_common.ros import topics
from veto_common.ros.convert import float_array, rows_from, zone_from
from veto_common.ros.node import VetoNode, run_node
from veto_common.ros.people import PeopleReader
from veto_mapping.maps.building import Grid
from veto_mapping.maps.corrections import corrected
from veto_mapping.nodes.grid_message import grid_from
from veto_mapping.planning.planner import NoPathError, Planner, warm_up
from veto_msgs.srv import PlanPath

PEOPLE_PERIOD_S = 0.25


class PlannerNode(VetoNode):
    def __init__(self) -> None:
        super().__init__("planner")
        warm_up()
        self._grid: Grid | None = None
        self._zones: list[Zone] = []
        self._awaits_zones = self.setting(
            "await_zones", False, "Plan only once /veto/world has given the zones"
        )
        self._is_offered = False
        self._planner: Planner | None = None
        self._map_problem = "waiting for /map"
        self._requests = 0
        self._slowest_s = 0.0
        self._erased: list[Zone] = []
        self._people: list[Person] = []
        self._people_reader = PeopleReader(self)
        self.every(PEOPLE_PERIOD_S, self._read_people)
        self.subscribe(topics.SCENE_MARKS, self._on_scene)
        self.subscribe(topics.WORLD, self._on_world)
        self.subscribe(topics.MAP, self._on_map)

    def health(self) -> Health:
        values = {"requests": self._requests, "slowest, ms": round(self._slowest_s * 1000)}
        if self._grid is None:
            return Health(Level.WARN, self._map_problem, values)
        if self._awaits_zones:
            return Health(Level.WARN, "waiting for the zones", values)
        return Health(Level.OK, "ready to plan", values)

    def _read_people(self) -> None:
        self._people = self._people_reader.read()

    def _on_scene(self, scene: Any) -> None:
        """A map that is still being made comes without the operators' corrections."""
        erased = [zone_from(zone) for zone in scene.zones if zone.kind == ERASE]
        if erased != self._erased:
            self._erased, self._planner = erased, None

    def _on_world(self, world: Any) -> None:
        zones = list(map(zone_from, world.zones))
        if zones != self._zones:
            self._zones, self._planner = zones, None
        self._awaits_zones = False
        self._offer_if_ready()

    def _on_map(self, message: Any) -> None:
        try:
            grid = grid_from(message)
            if not grid.cells.size:
                raise VetoError("it has no cells.")
        except VetoError as error:
            self._map_problem = f"/map cannot be used: {error}"
            self.log.warning(self._map_problem)
            return
        self._grid, self._planner = grid, None
        self._offer_if_ready()

    def _offer_if_ready(self) -> None:
        """Not sooner, so that a goal given during start-up waits instead of failing."""
        if self._grid is not None and not self._awaits_zones and not self._is_offered:
            self._is_offered = True
            self.create_service(PlanPath, topics.PLAN_SERVICE, self._on_request)

    def _on_request(self, request: Any, response: Any) -> Any:
        assert self._grid is not None
        began = time.monotonic()
        # Built on demand, since a map that is still being made changes often.
        self._planner = self._planner or Planner(corrected(self._grid, self._erased), self._zones)
        obstacles = rows_from(request.obstacles, 2)
        people = np.array([person[1:5] for person in self._people]).reshape(-1, 4)
        try:
            path = self._planner.plan(
                request.start, request.goal, request.half_width, request.radius, obstacles, people
            )
            response.waypoints = float_array(path)
        except NoPathError as error:
            response.reason = str(error)
        self._requests += 1
        self._slowest_s = max(self._slowest_s, time.monotonic() - began)
        return response


def main() -> int:
    return run_node(PlannerNode)
