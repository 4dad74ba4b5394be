"""Topics that carry only the blocks that have changed: the cameras' mesh, and their pictures."""

import array
import math
import secrets
from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

from veto_common.ros import topics
from veto_common.ros.node import VetoNode
from veto_common.surface_blocks import Block, gone, split_blocks, split_pictures
from veto_msgs import msg

MESSAGE_BYTES = 200_000
GAP_S, BUSY_GAP_S, HEARTBEAT_S, RESTART_GAP_S = 0.35, 0.1, 1.0, 3.0


class Stream(NamedTuple):
    updates: topics.Topic
    requests: topics.Topic
    """Whoever has missed an update asks here for all the blocks."""
    split: Callable[[bytes], Iterator[tuple[Block, bytes]]]


SURFACES = Stream(topics.SURFACES, topics.SURFACE_REQUESTS, split_blocks)
PICTURES = Stream(topics.PICTURES, topics.PICTURE_REQUESTS, split_pictures)
STREAMS = SURFACES, PICTURES


class BlockPublisher:
    def __init__(
        self, node: VetoNode, stream: Stream, voxel: float, blocks: Mapping[Block, bytes]
    ) -> None:
        """Its owner keeps `blocks` up to date, with their heads, and notes changes in `unsent`."""
        self.voxel, self.sent = voxel, 0
        self.unsent: dict[Block, None] = {}
        self._blocks = blocks
        self._updates, self._requests = node.publisher(stream.updates), node.inbox(stream.requests)
        self._sent_at = self._began_at = -math.inf
        self._is_behind = False
        self.start_afresh()

    def start_afresh(self) -> None:
        """Readers drop all that they have."""
        self._epoch, self._sequence = secrets.randbits(32), 0
        self.unsent = dict.fromkeys(self._blocks)

    def publish(self, now: float) -> None:
        if self._requests.drain() and now - self._began_at > RESTART_GAP_S:
            self._began_at = now
            self.start_afresh()
        has_news = self.unsent or not self._sequence
        gap = BUSY_GAP_S if self._is_behind else GAP_S if has_news else HEARTBEAT_S
        if now - self._sent_at < gap:
            return
        data = array.array("B")
        for block in list(self.unsent):
            if len(data) > MESSAGE_BYTES:
                break
            data.frombytes(self._blocks.get(block) or gone(block))
            self.sent += 1
            del self.unsent[block]
        update = msg.SurfaceUpdate(epoch=self._epoch, sequence=self._sequence, voxel=self.voxel)
        update.blocks = data
        self._updates.publish(update)
        self._sequence, self._sent_at, self._is_behind = self._sequence + 1, now, bool(self.unsent)
