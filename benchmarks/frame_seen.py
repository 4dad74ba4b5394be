"""For `frame`, in place of cameras: pictures all over a map, surface all round, and walkers."""

import math
import sys
import time
from pathlib import Path

import cv2
import numpy as np

from veto_common.health import Health, Level
from veto_common.ros import convert, topics
from veto_common.ros.blocks import PICTURES, SURFACES, BlockPublisher
from veto_common.ros.node import VetoNode, run_node
from veto_common.surface_blocks import (
    HEAD,
    PICTURE_BLOCK_M,
    QUAD_BYTES,
    VERTEX_BYTES,
    Block,
    packed_picture,
)
from veto_mapping.maps.load import load_map
from veto_msgs import msg
from veto_perception.camera import Pinhole, depth_frame
from veto_perception.camera_setup import DEFAULT_VOXEL_M
from veto_perception.constants import SIDE
from veto_perception.devices import choose_backend
from veto_perception.photos.painter import MAX_PATCHES
from veto_perception.photos.patches import TEXELS
from veto_perception.photos.studio import building_of
from veto_perception.volume import Volume

WALKERS, SURFACE_BLOCKS = 20, 30


class Seen(VetoNode):
    def __init__(self) -> None:
        super().__init__("seen")
        self._streams: list[BlockPublisher] = []
        self._middle = 0.0, 0.0
        self._telemetry, self._tracks = self.inbox(topics.TELEMETRY), self.publisher(topics.TRACKS)
        self.every(0.1, self._step)

    def health(self) -> Health:
        return Health(Level.OK, "Sending")

    def _step(self) -> None:
        news = [] if self._streams else self._telemetry.drain()
        if first := [each.state for each in news if each.state.name == "r0"]:
            self._middle = first[0].x, first[0].y
            self._streams = [
                BlockPublisher(self, PICTURES, PICTURE_BLOCK_M / 8, _pictures(*self._middle)),
                BlockPublisher(self, SURFACES, DEFAULT_VOXEL_M, _surface(*self._middle)),
            ]
        for stream in self._streams:
            stream.publish(time.monotonic())
        angles = np.linspace(0, math.tau, WALKERS, endpoint=False) + time.monotonic() / 5
        ways = np.column_stack((np.cos(angles), np.sin(angles)))
        rows = np.column_stack(
            (5 * ways + self._middle, ways[:, ::-1] * (-1, 1), angles * 0 + 0.25)
        )
        tracks = msg.Tracks(stamp=self.stamp(), robot="r0/camera", rows=convert.float_array(rows))
        tracks.ids = tracks.people = list(range(WALKERS))
        self._tracks.publish(tracks)


def _pictures(x: float, y: float) -> dict[Block, bytes]:
    """As many as a lab keeps."""
    building = load_map(Path(sys.argv[1]))
    near = building_of(building.grid, building.grid).patches_near(x, y, 60)
    patches = sorted(near, key=lambda patch: math.dist(patch.middle, (x, y)))[:MAX_PATCHES]
    webp = cv2.imencode(".webp", np.full((TEXELS, TEXELS, 3), 150, np.uint8))[1].tobytes()
    return {
        each.block: packed_picture(each.block, np.array(each.points), each.low, each.high, webp)
        for each in patches
    }


def _surface(x: float, y: float) -> dict[Block, bytes]:
    """Copies of one block of a rough table top, which is more than a page draws."""
    backend, camera = choose_backend("cpu"), Pinhole(100, 100, 80, 60)
    volume, pose = Volume(backend, DEFAULT_VOXEL_M, 10_000_000), np.diag([1.0, -1, -1, 1])
    pose[2, 3] = 1.8
    depth = np.random.default_rng(0).integers(980, 1020, (120, 160), np.uint16)
    for _ in range(4):
        volume.fuse(depth_frame(backend, depth, None, camera), pose, 3.0)
    (_, _, level), patch = max(volume.changed(), key=lambda each: len(each[1].quads))
    counts = len(patch.vertices) // VERTEX_BYTES, len(patch.quads) // QUAD_BYTES
    column, row = (round(each / (SIDE * DEFAULT_VOXEL_M)) for each in (x, y))
    steps = range(-SURFACE_BLOCKS, SURFACE_BLOCKS)
    blocks = [(column + across, row + up, level) for across in steps for up in steps]
    return {block: HEAD.pack(*block, *counts) + patch.vertices + patch.quads for block in blocks}


if __name__ == "__main__":
    sys.exit(run_node(Seen))
