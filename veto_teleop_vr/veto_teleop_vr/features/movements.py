"""Saves the movements that pages record, and serves them for playback."""

import asyncio
import math
import time
from pathlib import Path

from aiohttp import web

from veto_common.errors import InputError
from veto_teleop_vr import protocol
from veto_teleop_vr.access.rate import Rates
from veto_teleop_vr.movement_shelf import MovementShelf
from veto_teleop_vr.request_body import read_body
from veto_teleop_vr.viewer import Viewer

LOOK_PERIOD_S = 2.0
PER_SECOND, AT_ONCE = 0.5, 10


def install(viewer: Viewer) -> None:
    if folder := viewer.node.setting("movements", "", "The folder of recorded movements"):
        MovementDesk(viewer, MovementShelf(Path(folder)))


class MovementDesk:
    """Files are parsed one at a time and on another thread, since people drive by this one."""

    def __init__(self, viewer: Viewer, shelf: MovementShelf) -> None:
        self._hub, self._shelf = viewer.hub, shelf
        self._rates = Rates(PER_SECOND, AT_ONCE)
        self._turn = asyncio.Lock()
        self._looked_at = -math.inf
        self._hub.on_heartbeat.append(self._look)
        viewer.server.route("POST", "/movements", self._save, "operator")
        viewer.server.route("GET", "/movements/{name}", self._serve, "observer")

    def _look(self, now: float) -> None:
        if now - self._looked_at >= LOOK_PERIOD_S and self._hub.sessions:
            self._looked_at, board = now, self._hub.board
            if (names := self._shelf.names()) or board.newest((protocol.Movements, "")):
                board.post(protocol.Movements(names))

    async def _save(self, request: web.Request) -> web.StreamResponse:
        self._check_rate(request)
        body = await read_body(request, protocol.MAX_MOVEMENT_BYTES, "movement")
        try:
            async with self._turn:
                who = request.query.get("name", "")
                name = await asyncio.to_thread(self._shelf.keep, who, body.tobytes())
        except InputError as error:
            raise web.HTTPUnprocessableEntity(text=str(error)) from None
        self._looked_at = -math.inf
        return web.json_response({"name": name})

    async def _serve(self, request: web.Request) -> web.StreamResponse:
        self._check_rate(request)
        try:
            async with self._turn:
                body = await asyncio.to_thread(self._shelf.measured, request.match_info["name"])
        except InputError as error:
            raise web.HTTPNotFound(text=str(error)) from None
        return web.Response(body=body, content_type="application/json")

    def _check_rate(self, request: web.Request) -> None:
        if not self._rates.of(request.remote or "").use(time.monotonic()):
            raise web.HTTPTooManyRequests(text="Too many movements at once; try again soon.")
