"""The cameras' mesh and pictures in a bag. Their topics carry only changes."""

import struct
import time
from collections.abc import Iterator

from veto_bags.entries import Entry
from veto_bags.indexed import Bag
from veto_bags.topics import message_of
from veto_common.ros.blocks import STREAMS, BlockPublisher, Stream
from veto_common.ros.node import VetoNode
from veto_common.surface_blocks import Block

LOOKING_BACK_S = 0.01


class BlockAsker:
    """Asks for all the blocks, until a bag has them from the start of an epoch."""

    def __init__(self, node: VetoNode) -> None:
        self._requests = {each.updates.name: each.requests for each in STREAMS}
        self._publishers = {name: node.publisher(topic) for name, topic in self._requests.items()}
        self._expected: dict[str, tuple[int, int]] = {}

    def begin_bag(self) -> None:
        self._expected.clear()

    def see(self, entry: Entry) -> None:
        if (name := entry.channel.topic) in self._requests:
            epoch, sequence = struct.unpack_from(
                "<II" if entry.data[1] & 1 else ">II", entry.data, 4
            )
            if not sequence or self._expected.get(name) == (epoch, sequence):
                self._expected[name] = epoch, sequence + 1
            else:
                self._publishers[name].publish(self._requests[name].type())


class BlockReplay:
    """After a jump it reads the bag backwards, a little at a time, for how things then stood."""

    def __init__(self, node: VetoNode, bag: Bag, stream: Stream) -> None:
        self._bag, self._stream = bag, stream
        self._blocks: dict[Block, bytes] = {}
        self._topic = BlockPublisher(node, stream, 0.0, self._blocks)
        self._past: Iterator[Entry] = iter(())

    def jump(self, to: int) -> None:
        self._start_afresh()
        self._past = self._bag.newest_first(self._stream.updates.name, to)

    def play(self, entry: Entry) -> None:
        update = message_of(entry, self._stream.updates)
        if not update.sequence:
            self._start_afresh()
        self._topic.voxel = update.voxel
        self._take(dict(self._stream.split(update.blocks.tobytes())))

    def work(self) -> None:
        until = time.monotonic() + LOOKING_BACK_S
        while time.monotonic() < until and (entry := next(self._past, None)):
            update = message_of(entry, self._stream.updates)
            self._topic.voxel = self._topic.voxel or update.voxel
            blocks = self._stream.split(update.blocks.tobytes())
            self._take({block: data for block, data in blocks if block not in self._blocks})
            if not update.sequence:
                self._past = iter(())
        if self._topic.voxel:
            self._topic.publish(time.monotonic())

    def _start_afresh(self) -> None:
        self._past = iter(())
        self._blocks.clear()
        self._topic.start_afresh()

    def _take(self, blocks: dict[Block, bytes]) -> None:
        self._blocks.update(blocks)
        self._topic.unsent.update(dict.fromkeys(blocks))
