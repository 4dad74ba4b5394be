"""The map server's live mode: follows /map, and publishes its level as tiles."""

import array
import math
import pickle
import time
from collections.abc import Iterable
from concurrent.futures import Future
from dataclasses import replace
from typing import Any

import cv2
import numpy as np
from shapely.errors import GEOSException

from veto_common.errors import VetoError
from veto_common.geometry import Floats
from veto_common.health import Health, Level
from veto_common.ros import topics
from veto_common.ros.convert import place_message
from veto_common.ros.map_reader import MapReader
from veto_common.ros.node import VetoNode
from veto_mapping.level.decor import Decor
from veto_mapping.level.live.decorator import DecorProcess
from veto_mapping.level.live.lattice import TILE_M, Key
from veto_mapping.level.live.level import LiveLevel, Tile
from veto_mapping.level.live.tile_format import texture_sheet
from veto_mapping.maps.building import BuildingMap, Grid
from veto_mapping.maps.corrections import NO_CORRECTIONS, Corrections, corrected, without_replaced
from veto_mapping.nodes.grid_message import grid_from
from veto_mapping.nodes.world_topic import WorldTopic
from veto_msgs import msg

PERIOD_S = 0.04
BURST_S = 0.04
"""Tiles are built for this long before they are sent and a newer map is read."""
RESEND_BYTES = 200_000
DECOR_REST_S = 1.5
DECOR_REST_FACTOR = 3.0
"""Room finding rests this many times as long as it took, and at least DECOR_REST_S."""
DECOR_RETRY_S = 10.0
BOUNDS_STEP_M = TILE_M / 2
"""Bounds grow in steps, because every robot reads each new world."""
EMPTY_BOUNDS = (-BOUNDS_STEP_M, -BOUNDS_STEP_M, BOUNDS_STEP_M, BOUNDS_STEP_M)
POSES = replace(topics.TELEMETRY, reader_qos=topics.best_effort(16))
POSE_LIFE_S = 30.0


class LiveLevelServer:
    def __init__(self, node: VetoNode, building: BuildingMap, world: WorldTopic) -> None:
        """Of `building`, only the places count."""
        # A tile is too small to share out, and OpenCV's idle threads spin.
        cv2.setNumThreads(1)
        self._node, self._world = node, world
        self._level = LiveLevel()
        self._problem = "waiting for /map"
        self._grid: Grid | None = None
        self._corrections = NO_CORRECTIONS
        self._bounds: tuple[float, ...] = EMPTY_BOUNDS
        self._index: dict[Key, int] | None = None
        self._requested: dict[Key, None] = {}
        self._robots: dict[str, tuple[float, float, float]] = {}
        world.set_bounds(self._bounds)
        self._tiles = node.publisher(topics.TILES)
        sheet = topics.TILE_TEXTURES.type(format="jpeg", data=array.array("B", texture_sheet()))
        node.publisher(topics.TILE_TEXTURES).publish(sheet)
        self._rooms = _RoomFinder(node, building, self._level)
        self._telemetry = node.inbox(POSES)
        node.subscribe(topics.TILE_REQUESTS, self._on_request)
        MapReader(node, self._on_map)
        node.every(PERIOD_S, self._step)

    def health(self) -> Health:
        level = self._level
        waiting = level.backlog(time.monotonic())
        values = {"tiles": len(level.tiles), "waiting": waiting, "rooms": self._rooms.count}
        if problem := self._problem or self._rooms.problem:
            return Health(Level.WARN, problem, values)
        return Health(Level.OK, "following /map", values)

    def close(self) -> None:
        self._rooms.close()

    def _on_map(self, message: Any) -> None:
        try:
            grid = grid_from(message)
            self._show(grid)
        except VetoError as error:
            self._problem = f"/map cannot be used: {error}"
            self._node.log.warning(self._problem, throttle_duration_sec=10)
            return
        self._problem = ""
        self._step()
        bounds: tuple[float, ...] = EMPTY_BOUNDS
        if grid.cells.max(initial=-1) >= 0:
            steps = np.array(grid.bounds) / BOUNDS_STEP_M
            bounds = tuple(
                (np.r_[np.floor(steps[:2]), np.ceil(steps[2:])] * BOUNDS_STEP_M).tolist()
            )
        if bounds != self._bounds:
            self._bounds = bounds
            self._world.set_bounds(bounds)

    def _show(self, grid: Grid) -> None:
        self._corrections = corrections = self._world.corrections
        mended = corrected(grid, corrections.zones)
        self._level.see(without_replaced(mended, corrections), time.monotonic())
        self._grid, self._world.grid = grid, mended

    def _on_request(self, request: Any) -> None:
        keys = zip(request.keys[::2], request.keys[1::2], strict=False)
        self._requested |= dict.fromkeys(key for key in keys if key in self._level.tiles)

    def _step(self) -> None:
        # Until there is a map, viewers keep whatever an earlier run of this node gave them.
        if not self._grid:
            return
        if self._corrections is not self._world.corrections:
            self._show(self._grid)
        level = self._level
        began = time.monotonic()
        level.review(began)
        self._rooms.step(began, self._corrections)
        if not level.backlog(began) and not self._requested and self._index is not None:
            return
        tiles: dict[Key, Tile] = {}
        robots = self._robot_positions(began)
        while level.backlog(began) and time.monotonic() - began < BURST_S:
            try:
                if tile := level.build_next(robots, began):
                    tiles[tile.key] = tile
            except GEOSException as error:
                self._node.log.warning(f"a tile stays as it was: {error}", throttle_duration_sec=10)
        size = 0
        while self._requested and size < RESEND_BYTES:
            key = next(iter(self._requested))
            del self._requested[key]
            if key in level.tiles:
                tiles[key] = level.tiles[key]
                size += len(tiles[key].data)
        index = level.index()
        if tiles or index != self._index:
            self._index = index
            self._tiles.publish(_update_message(index, tiles.values()))

    def _robot_positions(self, now: float) -> Floats:
        for telemetry in self._telemetry.drain():
            state = telemetry.state
            if math.isfinite(state.x + state.y):
                self._robots[state.name] = (state.x, state.y, now)
        self._robots = {n: seen for n, seen in self._robots.items() if now - seen[2] < POSE_LIFE_S}
        return np.reshape([seen[:2] for seen in self._robots.values()], (-1, 2))


class _RoomFinder:
    """Hands the level to a DecorProcess now and then, and publishes the rooms that come back."""

    def __init__(self, node: VetoNode, building: BuildingMap, level: LiveLevel) -> None:
        self.problem = ""
        self.count = 0
        self._level, self._places = level, building.places
        self._process = DecorProcess(self._places)
        self._publisher = node.publisher(topics.ROOMS)
        self._published: Any = None
        self._answer: Future[Decor] | None = None
        self._asked_at = self._next_at = time.monotonic()
        self._revision, self._corrections = 0, NO_CORRECTIONS

    def close(self) -> None:
        self._process.close()

    def step(self, now: float, corrections: Corrections) -> None:
        level = self._level
        if self._answer:
            if self._answer.done():
                answer, self._answer = self._answer, None
                self._take(answer, now)
            return
        # Half a loop closure is no building, but a level that never rests must get rooms too.
        due = self._next_at + (DECOR_RETRY_S if level.backlog(now) else 0)
        if now >= due and (level.revision, corrections) != (self._revision, self._corrections):
            self._corrections = corrections
            self._revision, self._asked_at = level.revision, now
            self._answer = self._process.decorate(level.kinds.whole(), corrections)

    def _take(self, answer: Future[Decor], now: float) -> None:
        try:
            decor = answer.result()
        except (EOFError, OSError, pickle.UnpicklingError):
            self.problem = "room finding has ended, and is being started again"
            self._process.close()
            self._process = DecorProcess(self._places)
            self._next_at = now + DECOR_RETRY_S
            self._revision = 0
            return
        self.problem, self.count = "", len(decor.rooms)
        self._next_at = now + max(DECOR_REST_S, DECOR_REST_FACTOR * (now - self._asked_at))
        self._level.decorate(decor, now)
        if decor.rooms != self._published:
            self._published = decor.rooms
            self._publisher.publish(msg.Rooms(rooms=[place_message(room) for room in decor.rooms]))


def _update_message(index: dict[Key, int], tiles: Iterable[Tile]) -> Any:
    return msg.TileUpdate(
        index=array.array("q", [n for key, digest in index.items() for n in (*key, digest)]),
        tiles=[
            msg.Tile(column=key[0], row=key[1], digest=digest, data=array.array("B", data))
            for key, digest, data in tiles
        ],
    )
