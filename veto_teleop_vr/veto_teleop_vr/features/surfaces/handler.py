"""Serves the cameras' mesh and their pictures, each on a socket of its own, and holds them back
while poses are late."""

import asyncio
import time
from typing import Any

import msgspec

from veto_common.ros.blocks import PICTURES, SURFACES, Stream
from veto_teleop_vr.features.surfaces.cache import SurfaceCache, SurfaceFeed
from veto_teleop_vr.features.surfaces.messages import Pictures, Surfaces
from veto_teleop_vr.messages.building import WantTiles
from veto_teleop_vr.server.backoff import Backoff
from veto_teleop_vr.server.sockets import Channel, read_wants, until_one_ends
from veto_teleop_vr.server.viewer import Viewer

LOOK_S = 0.05


def install(viewer: Viewer) -> None:
    _serve(viewer, SURFACES, "/surfaces", Surfaces)
    _serve(viewer, PICTURES, "/pictures", Pictures)


def _serve(viewer: Viewer, stream: Stream, path: str, news: type[Surfaces | Pictures]) -> None:
    cache = SurfaceCache()
    requests = viewer.node.publisher(stream.requests)

    def on_update(update: Any) -> None:
        if not 0 < update.voxel < 10:
            return
        viewer.hub.streams.post(news(update.voxel))
        blocks = dict(stream.split(update.blocks.tobytes()))
        if not cache.update(update.epoch, update.sequence, update.voxel, blocks):
            requests.publish(stream.requests.type())

    async def serve(channel: Channel) -> None:
        feed = SurfaceFeed(cache)
        wants = asyncio.Queue[WantTiles](maxsize=1)
        cache.feeds.add(feed)
        try:
            await until_one_ends(read_wants(channel, wants), _send(channel, wants, feed))
        finally:
            cache.feeds.discard(feed)

    viewer.subscribe(stream.updates, on_update)
    viewer.server.channel(path, serve)


async def _send(channel: Channel, wants: asyncio.Queue[WantTiles], feed: SurfaceFeed) -> None:
    backoff = Backoff()
    while True:
        want, batch = await wants.get(), None
        while batch is None:
            await asyncio.sleep(LOOK_S)
            if channel.session:
                backoff.note(channel.session.outbox.pace.queueing, time.monotonic())
            batch = feed.next_batch(want.x, want.y) if backoff.allows(time.monotonic()) else None
        backoff.sent(time.monotonic())
        await channel.send(msgspec.msgpack.encode(batch))
