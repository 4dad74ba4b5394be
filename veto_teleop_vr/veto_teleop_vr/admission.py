"""Inviting, pairing and kicking."""

import time

import msgspec
from aiohttp import web

from veto_teleop_vr import protocol
from veto_teleop_vr.access.invitation import invitation
from veto_teleop_vr.access.pairing import WrongCodeError
from veto_teleop_vr.hub import Hub
from veto_teleop_vr.refusal import RequestError
from veto_teleop_vr.server import ViewerServer
from veto_teleop_vr.session import Session


class Guess(msgspec.Struct):
    code: str


class Admission:
    def __init__(self, hub: Hub, server: ViewerServer, address: str) -> None:
        """`address` is the page's, as others reach it."""
        self._hub = hub
        self._address = address
        hub.handle(protocol.Invite, self._invite, "admin")
        hub.handle(protocol.Kick, self._kick, "admin")
        server.route("POST", "/pair", self._pair, None)

    def _invite(self, session: Session, request: protocol.Invite) -> None:
        code = self._hub.door.pairing.invite(request.role, time.monotonic())
        self._hub.send(session, invitation(request.role, code, self._address))

    def _kick(self, admin: Session, request: protocol.Kick) -> None:
        everyone = self._hub.everyone()
        target = next((who for who in everyone if who.operator_id == request.operator_id), None)
        if target is None:
            raise RequestError("They are not connected to this viewer.")
        if target is admin:
            raise RequestError("You cannot remove yourself.")
        if request.ban and target.address == admin.address:
            raise RequestError(f"{target.name} has the same address as you; remove them instead.")
        self._hub.door.shut_out(target.grant, target.address if request.ban else "")
        for session in everyone:
            shares_key = bool(target.grant.serial) and session.grant == target.grant
            shares_ban = request.ban and session.address == target.address
            if session is target or shares_key or shares_ban:
                reason = f"{admin.name} has removed you from this lab."
                self._hub.expel(session, reason, time.monotonic())

    async def _pair(self, request: web.Request) -> web.StreamResponse:
        door = self._hub.door
        try:
            guess = msgspec.json.decode(await request.read(), type=Guess)
            role = door.pairing.redeem(guess.code, request.remote or "", time.monotonic())
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
            raise web.HTTPBadRequest(text='Send JSON, such as {"code": "123456"}.') from None
        except WrongCodeError as error:
            if error.wait_s:
                wait = {"Retry-After": str(error.wait_s)}
                raise web.HTTPTooManyRequests(text=str(error), headers=wait) from None
            raise web.HTTPForbidden(text=str(error)) from None
        answer = {"key": door.keys.issue(role), "role": role}
        return web.json_response(answer, headers={"Cache-Control": "no-store"})
