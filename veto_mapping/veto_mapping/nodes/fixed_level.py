"""The map server's usual mode: a map from a file, and its level."""

import array
import threading
from collections.abc import Callable
from concurrent.futures import Future
from pathlib import Path
from typing import TypeVar

import numpy as np
from shapely.errors import GEOSException

from veto_common.errors import VetoError
from veto_common.health import Health, Level
from veto_common.places import Place
from veto_common.ros import topics
from veto_common.ros.convert import place_message
from veto_common.ros.node import VetoNode
from veto_mapping.level import generate
from veto_mapping.level.gltf import Scan
from veto_mapping.maps.building import BuildingMap
from veto_mapping.maps.corrections import NO_CORRECTIONS, corrected
from veto_mapping.nodes.grid_message import grid_message
from veto_mapping.nodes.world_topic import WorldTopic
from veto_msgs import msg

PERIOD_S = 0.1
Outcome = TypeVar("Outcome")


class FixedLevelServer:
    """After the first, each level is made on a thread, so that new zones never wait for one."""

    def __init__(
        self,
        node: VetoNode,
        building: BuildingMap,
        world: WorldTopic,
        scan: Path | None,
        near: Place | None,
    ) -> None:
        self._node, self._building, self._world = node, building, world
        self._warnings = list(building.warnings)
        for warning in building.warnings:
            node.log.warning(warning)
        self._map, self._levels = node.publisher(topics.MAP), node.publisher(topics.LEVEL)
        self._rooms = node.publisher(topics.ROOMS)
        # Robots can be localised while the level is being generated.
        self._map.publish(grid_message(node.stamp(), building.grid))
        world.set_bounds(building.grid.bounds)
        self._level = generate.generate_level(building)
        self._publish(self._level, with_glb=True)
        self._in_map = self._in_level = NO_CORRECTIONS
        self._scan: Scan | None = None
        self._has_new_scan = False
        self._generating: Future[generate.Level] | None = None
        self._loading = _on_thread(lambda: _load_scan(scan, building, near)) if scan else None
        node.every(PERIOD_S, self._step)

    def health(self) -> Health:
        level = self._level
        values = {"map": self._building.files[0], "walls": level.walls, "rooms": level.rooms}
        values |= {"triangles": level.triangles}
        if self._scan:
            values |= {"scan's fit": f"{self._scan.fit:.0%}"}
        state = "reading the scan" if self._loading else f"serving {self._building.name}"
        return Health(
            Level.WARN if self._warnings else Level.OK, " ".join(self._warnings) or state, values
        )

    def close(self) -> None:
        pass

    def _step(self) -> None:
        corrections, building = self._world.corrections, self._building
        if corrections != self._in_map:
            self._in_map, grid = corrections, corrected(building.grid, corrections.zones)
            if not np.array_equal(grid.cells, self._world.grid.cells):
                self._world.grid = grid
                self._map.publish(grid_message(self._node.stamp(), grid))
        if self._loading and self._loading.done():
            loading, self._loading = self._loading, None
            self._scan = self._outcome_of(loading, "The scan is not shown")
            self._has_new_scan = self._scan is not None
        if self._generating and self._generating.done():
            generating, self._generating = self._generating, None
            if level := self._outcome_of(generating, "The level stays as it was"):
                self._publish(level, with_glb=level.glb != self._level.glb)
        if not self._generating and (corrections != self._in_level or self._has_new_scan):
            self._in_level, self._has_new_scan, scan = corrections, False, self._scan
            self._generating = _on_thread(
                lambda: generate.generate_level(building, corrections, scan)
            )

    def _outcome_of(self, work: Future[Outcome], consequence: str) -> Outcome | None:
        self._warnings = [each for each in self._warnings if not each.startswith(consequence)]
        try:
            return work.result()
        except (VetoError, GEOSException, MemoryError) as error:
            self._warnings.append(f"{consequence}: {error or 'it needs too much memory.'}")
            self._node.log.error(self._warnings[-1])
            return None

    def _publish(self, level: generate.Level, with_glb: bool) -> None:
        self._level = level
        if with_glb:
            self._levels.publish(msg.Level(glb=array.array("B", level.glb)))
        self._rooms.publish(msg.Rooms(rooms=[place_message(label) for label in level.labels]))


def _load_scan(path: Path, building: BuildingMap, near: Place | None) -> Scan:
    # Only here, since trimesh takes most of a second to load.
    from veto_mapping.level.scan.parts import load_scan

    return load_scan(path, building.grid, near)


def _on_thread(work: Callable[[], Outcome]) -> Future[Outcome]:
    """Unlike an executor's, this thread does not hold up the end of the process."""
    future = Future[Outcome]()

    def run() -> None:
        try:
            future.set_result(work())
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return future
