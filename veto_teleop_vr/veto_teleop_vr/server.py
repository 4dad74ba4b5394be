"""The page, the level and the operators' sockets, on one port."""

import asyncio
import contextlib
import socket
import time
from collections.abc import Coroutine
from pathlib import Path
from urllib.parse import urlsplit

import msgspec
from aiohttp import WSCloseCode, WSMsgType, web

from veto_teleop_vr import protocol
from veto_teleop_vr.address import is_loopback
from veto_teleop_vr.hub import MAX_OPERATORS, Hub
from veto_teleop_vr.session import (
    HEARTBEAT_S,
    ProtocolError,
    Session,
    check_hello,
    is_key,
    parse,
    refusal_frame,
)
from veto_teleop_vr.tile_shelf import TileFeed

HELLO_PATIENCE_S = 10.0
TILE_PING_S = 20.0
FRAME_GAP_PER_OPERATOR_S = 0.0005
"""With more operators each gets fewer, fuller frames, so the cost of sending stays bounded."""
PAGE_FILES = {"/": "index.html", "/main.js": "main.js", "/style.css": "style.css"}
HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' blob: data:; "
    "connect-src 'self' blob: data:; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-cache",
}


def is_own_origin(origin: str | None, host_header: str) -> bool:
    """Browsers name the page that opens a socket; scripts name none. Requiring a loopback name
    also shuts out a site that has pointed its own name at this machine."""
    if origin is None:
        return True
    try:
        page = urlsplit(origin)
    except ValueError:
        return False
    return page.netloc == host_header and is_loopback(page.hostname or "")


class ViewerServer:
    def __init__(self, hub: Hub, web_root: Path) -> None:
        self._hub = hub
        self._web_root = web_root

    async def serve(self, listener: socket.socket) -> None:
        """Serve until cancelled."""
        app = web.Application(client_max_size=protocol.MAX_MESSAGE_BYTES)
        app.add_routes([web.get(path, self._page) for path in PAGE_FILES])
        app.add_routes([web.get("/level.glb", self._level), web.get("/socket", self._socket)])
        app.add_routes([web.get("/tiles", self._tile_socket)])
        runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.2)
        await runner.setup()
        try:
            await web.SockSite(runner, listener).start()
            while True:
                self._hub.heartbeat(time.monotonic())
                await asyncio.sleep(HEARTBEAT_S / 2)
        finally:
            await runner.cleanup()

    async def _page(self, request: web.Request) -> web.StreamResponse:
        return web.FileResponse(self._web_root / PAGE_FILES[request.path], headers=HEADERS)

    async def _level(self, request: web.Request) -> web.StreamResponse:
        offered = request.headers.get("Authorization", "").removeprefix("Bearer ")
        if not is_key(offered, self._hub.key):
            raise web.HTTPUnauthorized(headers={"WWW-Authenticate": "Bearer"})
        if not self._hub.level:
            raise web.HTTPServiceUnavailable(text="The level is not ready yet.")
        return web.Response(body=self._hub.level, content_type="model/gltf-binary", headers=HEADERS)

    async def _socket(self, request: web.Request) -> web.StreamResponse:
        link = await _open_socket(request)
        with contextlib.suppress(ConnectionError, TimeoutError):
            try:
                await self._converse(link)
            except ProtocolError as error:
                await link.send_bytes(refusal_frame(str(error)))
                await link.close(code=WSCloseCode.POLICY_VIOLATION)
        return link

    async def _converse(self, link: web.WebSocketResponse) -> None:
        hello = await asyncio.wait_for(_next_message(link), HELLO_PATIENCE_S)
        session = self._hub.admit(hello, time.monotonic())
        try:
            await _until_one_ends(self._read(link, session), self._write(link, session))
        finally:
            self._hub.dismiss(session)

    async def _read(self, link: web.WebSocketResponse, session: Session) -> None:
        while True:
            self._hub.receive(session, await _next_message(link), time.monotonic())

    async def _write(self, link: web.WebSocketResponse, session: Session) -> None:
        wake = self._hub.sessions[session]
        while True:
            wake.clear()
            if frame := session.next_frame(time.monotonic()):
                await link.send_bytes(frame)
                await asyncio.sleep(FRAME_GAP_PER_OPERATOR_S * len(self._hub.sessions))
            await wake.wait()

    async def _tile_socket(self, request: web.Request) -> web.StreamResponse:
        """Tiles have a connection of their own, so that no pose or command waits behind one."""
        link = await _open_socket(request, TILE_PING_S)
        wake, wants = asyncio.Event(), asyncio.Queue[protocol.WantTiles](maxsize=1)
        with contextlib.suppress(ConnectionError, TimeoutError):
            try:
                hello = await asyncio.wait_for(_next_message(link), HELLO_PATIENCE_S)
                check_hello(hello, self._hub.key)
                if len(self._hub.tile_senders) >= MAX_OPERATORS:
                    raise ProtocolError(f"This viewer is full, with {MAX_OPERATORS} operators.")
                self._hub.tile_senders.add(wake)
                await _until_one_ends(_read_wants(link, wants), self._send_tiles(link, wants, wake))
            except ProtocolError as error:
                reason = str(error).encode("ascii", "replace")[:120]
                await link.close(code=WSCloseCode.POLICY_VIOLATION, message=reason)
            finally:
                self._hub.tile_senders.discard(wake)
        return link

    async def _send_tiles(
        self,
        link: web.WebSocketResponse,
        wants: asyncio.Queue[protocol.WantTiles],
        wake: asyncio.Event,
    ) -> None:
        feed = TileFeed(self._hub.shelf)
        while True:
            want = await wants.get()
            while not (batch := feed.next_batch(want.x, want.y)):
                wake.clear()
                await wake.wait()
            await link.send_bytes(msgspec.msgpack.encode(batch))


async def _read_wants(
    link: web.WebSocketResponse, wants: asyncio.Queue[protocol.WantTiles]
) -> None:
    while True:
        want = parse(await _next_message(link))
        if not isinstance(want, protocol.WantTiles) or wants.full():
            raise ProtocolError("This socket takes one WantTiles for each batch, and nothing else.")
        wants.put_nowait(want)


async def _open_socket(request: web.Request, ping_s: float | None = None) -> web.WebSocketResponse:
    if not is_own_origin(request.headers.get("Origin"), request.host):
        raise web.HTTPForbidden(text="Only this lab's own page may open the socket.")
    link = web.WebSocketResponse(
        max_msg_size=protocol.MAX_MESSAGE_BYTES, compress=False, timeout=1.0, heartbeat=ping_s
    )
    await link.prepare(request)
    return link


async def _until_one_ends(*work: Coroutine[None, None, None]) -> None:
    halves = [asyncio.create_task(half) for half in work]
    try:
        done, _ = await asyncio.wait(halves, return_when=asyncio.FIRST_COMPLETED)
        await asyncio.gather(*done)
    finally:
        for half in halves:
            half.cancel()


async def _next_message(link: web.WebSocketResponse) -> bytes:
    message = await link.receive()
    if message.type is WSMsgType.TEXT:
        raise ProtocolError("Messages must be binary.")
    if message.type is not WSMsgType.BINARY:
        raise ConnectionResetError
    return bytes(message.data)
