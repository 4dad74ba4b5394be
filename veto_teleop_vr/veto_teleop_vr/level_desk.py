"""Serves the building: a fixed level as one file, or a live one as tiles."""

import asyncio
import gzip
import hashlib
import math
from collections.abc import Callable, Mapping

import msgspec
from aiohttp import web

from veto_teleop_vr import protocol
from veto_teleop_vr.hub import Hub
from veto_teleop_vr.refusal import ProtocolError
from veto_teleop_vr.server import ViewerServer
from veto_teleop_vr.sockets import Channel, until_one_ends
from veto_teleop_vr.tile_shelf import Key, TileFeed, TileShelf

TILE_REQUEST_GAP_S = 0.25


class LevelFile:
    """Slow to make, so not on the loop."""

    def __init__(self, glb: bytes) -> None:
        self.glb = glb
        self.gzipped = gzip.compress(glb, 3)
        self.path = f"/level.glb?{hashlib.sha256(glb).hexdigest()[:16]}"


class LevelDesk:
    def __init__(
        self, hub: Hub, server: ViewerServer, ask_for_tiles: Callable[[list[Key]], None]
    ) -> None:
        self._hub = hub
        self._ask_for_tiles = ask_for_tiles
        self._asked_at = -math.inf
        self._world: protocol.World | None = None
        self._level: LevelFile | None = None
        self._shelf = TileShelf()
        self._tile_senders: set[asyncio.Event] = set()
        server.route("GET", "/level.glb", self._serve_level, "observer")
        server.channel("/tiles", self._serve_tiles)
        hub.on_heartbeat.append(self._on_heartbeat)

    @property
    def has_world(self) -> bool:
        """A live world starts with no level."""
        return bool(self._world and (self._world.live or self._level))

    def set_world(self, world: protocol.World) -> None:
        self._world = world
        self._show_world()

    def set_level(self, level: LevelFile) -> None:
        self._level = level
        self._show_world()

    def set_tiles(self, index: Mapping[Key, int], tiles: list[protocol.Tile]) -> None:
        self._shelf.update(index, tiles)
        self._wake_tile_senders()

    def set_tile_textures(self, jpeg: bytes) -> None:
        self._shelf.textures = jpeg
        self._wake_tile_senders()

    def _show_world(self) -> None:
        if self._world and self.has_world:
            path = self._level.path if self._level and not self._world.live else ""
            self._hub.post([msgspec.structs.replace(self._world, level=path)])

    def _on_heartbeat(self, now: float) -> None:
        if now - self._asked_at >= TILE_REQUEST_GAP_S:
            self._asked_at = now
            if missing := self._shelf.missing():
                self._ask_for_tiles(missing)

    def _wake_tile_senders(self) -> None:
        for wake in self._tile_senders:
            wake.set()

    async def _serve_level(self, request: web.Request) -> web.StreamResponse:
        if not self._level:
            raise web.HTTPServiceUnavailable(text="The level is not ready yet.")
        response = web.Response(body=self._level.glb, content_type="model/gltf-binary")
        if "gzip" in request.headers.get("Accept-Encoding", ""):
            response.body, response.headers["Content-Encoding"] = self._level.gzipped, "gzip"
        return response

    async def _serve_tiles(self, channel: Channel) -> None:
        wake, wants = asyncio.Event(), asyncio.Queue[protocol.WantTiles](maxsize=1)
        self._tile_senders.add(wake)
        try:
            await until_one_ends(read_wants(channel, wants), self._send_tiles(channel, wants, wake))
        finally:
            self._tile_senders.discard(wake)

    async def _send_tiles(
        self, channel: Channel, wants: asyncio.Queue[protocol.WantTiles], wake: asyncio.Event
    ) -> None:
        feed = TileFeed(self._shelf)
        while True:
            want = await wants.get()
            while not (batch := feed.next_batch(want.x, want.y)):
                wake.clear()
                await wake.wait()
            await channel.send(msgspec.msgpack.encode(batch))


async def read_wants(channel: Channel, wants: asyncio.Queue[protocol.WantTiles]) -> None:
    while True:
        want = await channel.receive()
        if not isinstance(want, protocol.WantTiles) or wants.full():
            raise ProtocolError("This socket takes one WantTiles for each batch, and nothing else.")
        wants.put_nowait(want)
