"""Publishes the blocks of the mesh that have changed."""

import array
import math
import secrets

from veto_common.ros import topics
from veto_common.ros.node import VetoNode
from veto_common.surface_blocks import HEAD
from veto_mapping.reconstruction.live import LiveSurface
from veto_mapping.reconstruction.patch import Patch
from veto_msgs import msg

MESSAGE_BYTES = 200_000
GAP_S, HEARTBEAT_S, RESTART_GAP_S = 0.35, 1.0, 3.0


class SurfaceTopic:
    def __init__(self, node: VetoNode, surface: LiveSurface) -> None:
        self.sent = 0
        self._surface = surface
        self._updates = node.publisher(topics.SURFACES)
        self._requests = node.inbox(topics.SURFACE_REQUESTS)
        self._epoch, self._sequence = secrets.randbits(32), 0
        self._sent_at = self._began_at = -math.inf

    def publish(self, now: float) -> None:
        surface, unsent = self._surface, self._surface.unsent
        if self._requests.drain() and now - self._began_at > RESTART_GAP_S:
            self._epoch, self._sequence, self._began_at = secrets.randbits(32), 0, now
            unsent.update(dict.fromkeys(surface.patches))
        if now - self._sent_at < (GAP_S if unsent else HEARTBEAT_S):
            return
        data = array.array("B")
        for block in list(unsent):
            if len(data) > MESSAGE_BYTES:
                break
            vertices, quads = surface.patches.get(block, Patch())
            data.frombytes(
                HEAD.pack(*block, len(vertices) // 6, len(quads) // 8) + vertices + quads
            )
            self.sent += 1
            del unsent[block]
        update = msg.SurfaceUpdate(
            epoch=self._epoch, sequence=self._sequence, voxel=surface.volume.voxel
        )
        update.blocks = data
        self._updates.publish(update)
        self._sequence, self._sent_at = self._sequence + 1, now
