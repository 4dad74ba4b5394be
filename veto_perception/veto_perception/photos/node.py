"""Paints the robots' photos on the level's walls and floor, and keeps them."""

import os
import time
from dataclasses import replace
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from shapely.errors import GEOSException

from veto_common.errors import VetoError
from veto_common.health import Health, Level
from veto_common.places import ERASE, WALL, Zone
from veto_common.ros import topics
from veto_common.ros.blocks import PICTURES, BlockPublisher
from veto_common.ros.convert import zone_from
from veto_common.ros.map_reader import MapReader
from veto_common.ros.node import VetoNode, run_node
from veto_common.surface_blocks import PICTURE_BLOCK_M, Block, packed_picture
from veto_mapping.maps.building import blank_building
from veto_mapping.maps.corrections import corrected_building
from veto_mapping.maps.load import load_map
from veto_mapping.nodes.grid_message import grid_from
from veto_perception.camera import FrameError
from veto_perception.loop_closures import corrections_in
from veto_perception.photos.album import MAX_PHOTOS, Album
from veto_perception.photos.painter import MAX_PATCHES
from veto_perception.photos.photo import photo_from
from veto_perception.photos.studio import Studio, building_of

NICENESS = 10
PERIOD_S, BURST_S = 0.2, 0.08
SETTLE_S = 1.5
"""A patch that a robot is driving past is sent this seldom."""
REST_S, REST_FACTOR = 5.0, 10
"""The walls of a live map are found again after this long, or this many times what it took."""
PHOTOS_A_STEP = 4


class PainterNode(VetoNode):
    def __init__(self) -> None:
        super().__init__("painter")
        folder = self.setting("folder", "", "Where the photos are kept")
        path = self.setting("map", "", "The map's file. Without one, the walls are those of /map")
        if not folder:
            raise VetoError("the painter needs the parameter folder.")
        cv2.setNumThreads(0)
        self._album = Album(Path(folder))
        self._studio: Studio | None = None
        self._map = load_map(Path(path)) if path else None
        self._corrections: list[Zone] | None = None
        self._is_outdated, self._plan_at = True, 0.0
        self._problem = ""
        self._blocks: dict[Block, bytes] = {}
        self._sent_at: dict[Block, float] = {}
        self._topic = BlockPublisher(self, PICTURES, PICTURE_BLOCK_M / 8, self._blocks)
        self._photos = self.inbox(topics.PHOTOS)
        self._closures = self.inbox(topics.CORRECTIONS)
        self.subscribe(topics.SCENE_MARKS, self._on_scene)
        if not path:
            MapReader(self, self._on_map)
        self.every(PERIOD_S, self._step)
        os.nice(NICENESS)

    def health(self) -> Health:
        if not (studio := self._studio):
            return Health(Level.WARN, self._problem or "waiting for the map and the scene")
        values = {"photos": len(self._album.entries), "patches": len(studio.painter.canvases)}
        values |= {"waiting": studio.backlog}
        problem = studio.disk_problem or self._problem or next(iter(self._album.problems), "")
        if studio.painter.is_full or self._album.is_full:
            problem = f"a lab has at most {MAX_PATCHES:,} patches and {MAX_PHOTOS:,} photos."
        return Health(Level.WARN if problem else Level.OK, problem or "Painting", values)

    def _on_scene(self, scene: Any) -> None:
        zones = [zone_from(zone) for zone in scene.zones if zone.kind in (WALL, ERASE)]
        if zones != self._corrections:
            self._corrections, self._is_outdated, self._plan_at = zones, True, 0.0

    def _on_map(self, message: Any) -> None:
        try:
            grid = grid_from(message)
        except VetoError as error:
            self._problem = f"/map cannot be used: {error}"
            return
        if grid.occupied.any():
            self._map, self._is_outdated = replace(blank_building(), grid=grid), True

    def _step(self) -> None:
        began = time.monotonic()
        if self._is_outdated and began >= self._plan_at:
            self._find_walls(began)
        if not (studio := self._studio):
            return
        for message in self._closures.drain()[-1:]:
            studio.correct(corrections_in(message))
        for message in self._photos.drain()[-PHOTOS_A_STEP:]:
            try:
                studio.add(photo_from(message.data.tobytes()))
            except FrameError as error:
                self.log.warning(f"A photo is left out: {error}", throttle_duration_sec=10)
        began = time.monotonic()
        studio.work()
        while studio.backlog and time.monotonic() - began < BURST_S:
            studio.work()
        self._pack(studio, time.monotonic())
        self._topic.publish(time.monotonic())

    def _find_walls(self, began: float) -> None:
        if self._map is None or self._corrections is None:
            return
        mended = corrected_building(self._map, self._corrections)
        try:
            earlier = self._studio.painter.building if self._studio else None
            building = building_of(mended.unfurnished or mended.grid, mended.grid, earlier)
            self._problem = ""
            if self._studio:
                self._studio.move_to(building)
            else:
                self._studio = Studio(self._album, building)
        except (VetoError, GEOSException) as error:
            self._problem = f"the map's walls cannot be found: {error}"
        now = time.monotonic()
        self._is_outdated, self._plan_at = False, now + max(REST_S, REST_FACTOR * (now - began))

    def _pack(self, studio: Studio, began: float) -> None:
        painter = studio.painter
        self._sent_at = {key: at for key, at in self._sent_at.items() if began - at < SETTLE_S}
        for patch in [each for each in painter.changed if each.block not in self._sent_at]:
            if patch in painter.canvases:
                webp = painter.webp_of(patch)
                shape = np.array(patch.points), patch.low, patch.high
                self._blocks[patch.block] = packed_picture(patch.block, *shape, webp)
            elif studio.backlog:
                # The old picture stays until its successor has been painted.
                continue
            else:
                self._blocks.pop(patch.block, None)
            del painter.changed[patch]
            self._topic.unsent[patch.block] = None
            self._sent_at[patch.block] = began
            if time.monotonic() - began > BURST_S:
                break


def main() -> int:
    return run_node(PainterNode)
