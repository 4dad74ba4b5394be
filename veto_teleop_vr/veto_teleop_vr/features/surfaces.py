"""Serves the cameras' mesh on a socket of its own, and holds it back while poses are late."""

import asyncio
import time
from typing import Any

import msgspec

from veto_common.ros import topics
from veto_teleop_vr import protocol
from veto_teleop_vr.level_desk import read_wants
from veto_teleop_vr.sockets import Channel, until_one_ends
from veto_teleop_vr.surface_shelf import SurfaceFeed, SurfaceShelf
from veto_teleop_vr.video.courtesy import Courtesy
from veto_teleop_vr.viewer import Viewer

LOOK_S = 0.05


def install(viewer: Viewer) -> None:
    shelf, requests = SurfaceShelf(), viewer.node.publisher(topics.SURFACE_REQUESTS)

    def on_update(update: Any) -> None:
        if not 0 < update.voxel < 10:
            return
        viewer.hub.board.post(protocol.Surfaces(update.voxel))
        if not shelf.update(update.epoch, update.sequence, update.voxel, update.blocks.tobytes()):
            requests.publish(topics.SURFACE_REQUESTS.type())

    async def serve(channel: Channel) -> None:
        feed, wants = SurfaceFeed(shelf), asyncio.Queue[protocol.WantTiles](maxsize=1)
        shelf.feeds.add(feed)
        try:
            await until_one_ends(read_wants(channel, wants), _send(channel, wants, feed))
        finally:
            shelf.feeds.discard(feed)

    viewer.subscribe(topics.SURFACES, on_update)
    viewer.server.channel("/surfaces", serve)


async def _send(
    channel: Channel, wants: asyncio.Queue[protocol.WantTiles], feed: SurfaceFeed
) -> None:
    courtesy = Courtesy()
    while True:
        want, batch = await wants.get(), None
        while batch is None:
            await asyncio.sleep(LOOK_S)
            if channel.session:
                courtesy.note(channel.session.outbox.pace.queueing, time.monotonic())
            batch = feed.next_batch(want.x, want.y) if courtesy.allows(time.monotonic()) else None
        courtesy.sent(time.monotonic())
        await channel.send(msgspec.msgpack.encode(batch))
