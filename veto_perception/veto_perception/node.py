"""Fuses the robots' cameras into one surface, for the viewers, the gates and the planner."""

import contextlib
import math
import time
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from veto_common.errors import VetoError
from veto_common.files import MEGABYTE
from veto_common.geometry import Pose
from veto_common.health import Health, Level
from veto_common.merged_tracks import Person
from veto_common.places import LOST_BELOW
from veto_common.ros import convert, topics
from veto_common.ros.blocks import SURFACES, BlockPublisher
from veto_common.ros.map_reader import MapReader
from veto_common.ros.node import VetoNode, run_node
from veto_common.ros.people import PeopleReader
from veto_common.ros.tf_buffer import TfBuffer
from veto_common.surface_blocks import HEAD, QUAD_BYTES, VERTEX_BYTES, Block
from veto_mapping.maps.building import Grid
from veto_mapping.nodes.grid_message import grid_from
from veto_msgs import msg
from veto_perception import camera_setup
from veto_perception.camera import FrameError
from veto_perception.camera_feed import CameraFeed, Look
from veto_perception.devices import choose_backend
from veto_perception.kept_surface import KeptSurface
from veto_perception.live import LiveSurface
from veto_perception.loop_closures import corrections_in
from veto_perception.overhangs import REACH_M, Hull, blank_out, in_the_way
from veto_perception.photographer import Photographer
from veto_perception.warm_up import warm_up

PERIOD_S, OVERHANGS_PERIOD_S = 0.125, 0.2
SILENT_ROBOT_S = 2.0
SAVE_EVERY_S = 5.0
RESTORED_SHARE = 0.9
WALKING = 0.2
PERSON_RADIUS_M, PERSON_HEIGHT_M = 0.4, 1.7


class Reconstructor(VetoNode):
    def __init__(self) -> None:
        super().__init__("reconstructor")
        cameras = camera_setup.from_json(self.setting("cameras", "", "JSON: each robot's topics"))
        voxel = self.setting("voxel", camera_setup.DEFAULT_VOXEL_M, "A voxel's side, m")
        megabytes = self.setting("memory", camera_setup.DEFAULT_MEGABYTES, "For the surface, MB")
        is_live = self.setting("live_map", False, "Keep frames, to follow the mapper's corrections")
        folder = self.setting("folder", "", "Where the surface is kept over a restart")
        if not camera_setup.VOXELS_M[0] <= voxel <= camera_setup.VOXELS_M[1]:
            raise VetoError(
                "parameter voxel must be from {} to {} m.".format(*camera_setup.VOXELS_M)
            )
        cv2.setNumThreads(0)
        self._backend = backend = choose_backend(
            self.setting("backend", "auto", "auto, cpu or cuda")
        )
        warm_up(backend, any(camera.is_stereo for camera in cameras))
        self._surface = LiveSurface(backend, voxel, megabytes * MEGABYTE, is_live)
        self._kept = KeptSurface(Path(folder), voxel) if folder else None
        self._blocks: dict[Block, bytes] = {}
        self._topic = BlockPublisher(self, SURFACES, voxel, self._blocks)
        if self._kept:
            room = int(RESTORED_SHARE * self._surface.volume.capacity)
            self._surface.restore(self._kept.load(room))
            self._pass_on_changes()
            if self._kept.problem:
                self.log.error(self._kept.problem)
            self.every(SAVE_EVERY_S, self._save)
        self._tf = TfBuffer()
        self._photographer = Photographer(self, backend, self._tf)
        self._people = PeopleReader(self)
        self._feeds = {each.robot: CameraFeed(self, backend, each, self._tf) for each in cameras}
        self._edges = self.inbox(topics.TF), self.inbox(topics.TF_STATIC)
        self._telemetry, self._infos = self.inbox(topics.TELEMETRY), self.inbox(topics.ROBOTS)
        self._models = self.inbox(topics.CAMERAS)
        self._corrections = self.inbox(topics.CORRECTIONS) if is_live else None
        self._overhangs = self.publisher(topics.OVERHANGS)
        self._sizes: dict[str, tuple[float, float]] = {}
        self._hulls: dict[str, tuple[Hull, float]] = {}
        self._lost: set[str] = set()
        self._grid: Grid | None = None
        self._told_at, self._logged = -math.inf, ""
        MapReader(self, self._on_map)
        self.every(PERIOD_S, self._step)

    def health(self) -> Health:
        surface = self._surface
        now = time.monotonic()
        values: dict[str, object] = {
            "back end": self._backend.name,
            "blocks": f"{surface.volume.blocks} of {surface.volume.capacity}",
            "blocks sent": self._topic.sent,
            "rebuilds": surface.rebuilds,
        }
        troubles = [
            f"{name} does not know where it is." for name in self._lost & self._feeds.keys()
        ]
        for name, feed in self._feeds.items():
            values |= {f"{name}.frames": feed.frames, f"{name}.dropped": feed.dropped}
            if trouble := feed.trouble(now):
                troubles.append(f"{name}: {trouble}")
        if self._kept and self._kept.problem:
            troubles.append(self._kept.problem)
        if troubles:
            return Health(Level.WARN, " ".join(troubles), values)
        return Health(Level.OK, f"Fusing {len(self._feeds)} cameras", values)

    def close(self) -> None:
        if self._kept and not self._surface.is_rebuilding:
            self._kept.close(self._surface.volume)

    def _save(self) -> None:
        if self._kept and not self._surface.is_rebuilding:
            self._kept.save(self._surface.volume)

    def _on_map(self, message: Any) -> None:
        with contextlib.suppress(VetoError):
            self._grid = grid_from(message)

    def _step(self) -> None:
        self._hear(now := time.monotonic())
        people = self._people.read()
        for name, feed in self._feeds.items():
            if (look := feed.look(now, self._photographer.is_wanted)) and name not in self._lost:
                self._use(name, look, people)
        self._surface.step()
        changed = self._pass_on_changes()
        if self._kept:
            self._kept.note(changed)
        if now - self._told_at >= OVERHANGS_PERIOD_S:
            self._told_at = now
            self._tell_robots(now)
        self._topic.publish(now)

    def _use(self, name: str, look: Look, people: list[Person]) -> None:
        robots = [hull for other, (hull, _) in self._hulls.items() if other != name]
        self._photographer.take(name, look, people, [hull.pose for hull in robots])
        if look.frame:
            # The laser follows whoever walks. Here they would only leave a trail.
            walkers = [
                Hull(Pose(each.x, each.y), PERSON_RADIUS_M, PERSON_HEIGHT_M)
                for each in people
                if math.hypot(each.vx, each.vy) > WALKING
            ]
            for hull in (*robots, *walkers):
                if math.dist(hull.pose[:2], look.pose[:2, 3]) < 2 * REACH_M:
                    blank_out(look.frame, look.pose, hull)
            with contextlib.suppress(FrameError):
                self._surface.add(name, look.stamp, look.frame, look.pose, look.turn_rate)

    def _pass_on_changes(self) -> list[Block]:
        changed = list(self._surface.unsent)
        self._surface.unsent.clear()
        for block in changed:
            self._topic.unsent[block] = None
            if patch := self._surface.patches.get(block):
                counts = len(patch.vertices) // VERTEX_BYTES, len(patch.quads) // QUAD_BYTES
                self._blocks[block] = HEAD.pack(*block, *counts) + patch.vertices + patch.quads
            else:
                self._blocks.pop(block, None)
        return changed

    def _hear(self, now: float) -> None:
        for is_static, inbox in enumerate(self._edges):
            for edges in inbox.drain():
                self._tf.take(edges, now, bool(is_static))
        for info in self._infos.drain():
            self._sizes[info.name] = (
                math.hypot(max(info.front, info.rear), info.width / 2),
                info.height,
            )
        for model in self._models.drain():
            if model.robot in self._feeds:
                self._feeds[model.robot].model = model
        for telemetry in self._telemetry.drain():
            state = telemetry.state
            if state.name in self._sizes and abs(state.x) + abs(state.y) + abs(state.yaw) < 1e8:
                self._hulls[state.name] = (
                    Hull(Pose(state.x, state.y, state.yaw), *self._sizes[state.name]),
                    now,
                )
            # With no laser there is no telling, and the camera is all that the robot has.
            if telemetry.lasers:
                if state.name in self._feeds:
                    self._photographer.hear(telemetry)
                (self._lost.add if state.confidence < LOST_BELOW else self._lost.discard)(
                    state.name
                )
        self._hulls = {
            name: each for name, each in self._hulls.items() if now - each[1] < SILENT_ROBOT_S
        }
        if self._corrections and not self._surface.is_rebuilding:
            for news in self._corrections.drain():
                self._surface.correct(corrections_in(news))

    def _tell_robots(self, now: float) -> None:
        """While the surface is rebuilt, each keeps what it has."""
        for name, (hull, _) in () if self._surface.is_rebuilding else self._hulls.items():
            near = self._surface.points_near(hull.pose.x, hull.pose.y, REACH_M)
            feed = self._feeds.get(name)
            feed = feed if feed and feed.has_depth else None
            points, walls = in_the_way(near, hull, self._grid)
            news = msg.Overhangs(robot=name, points=convert.float_array(points))
            news.walls = convert.float_array(walls if feed else np.empty(0))
            news.sees = bool(feed and feed.sees(now) and name not in self._lost)
            news.looks_ahead = bool(feed and feed.looks_ahead)
            self._overhangs.publish(news)


def main() -> int:
    return run_node(Reconstructor)
