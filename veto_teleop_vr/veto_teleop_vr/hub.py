"""All the operators of one viewer node, and what passes between them and the lab."""

import asyncio
import hashlib
import math
from collections.abc import Iterable, Mapping
from typing import Protocol

import msgspec

from veto_teleop_vr import protocol
from veto_teleop_vr.board import Board
from veto_teleop_vr.session import ProtocolError, Session
from veto_teleop_vr.tile_shelf import Key, TileShelf

MAX_OPERATORS = 200
RELAY_SILENCE_S = 1.0
TILE_REQUEST_GAP_S = 0.25


class Uplink(Protocol):
    """The way to the rest of the lab."""

    def drive(self, session: Session, command: protocol.Drive) -> None: ...
    def stop(self, session: Session, robot: str) -> None: ...
    def announce(self, operator_ids: list[str], full_robots: list[str]) -> None: ...
    def leave(self, session: Session) -> None: ...
    def ask_for_tiles(self, keys: list[Key]) -> None: ...
    async def request(self, session: Session, request: protocol.Request) -> protocol.Reply: ...


class Hub:
    """Lives on one asyncio loop."""

    def __init__(self, key: str, uplink: Uplink) -> None:
        self.key = key
        self.level = b""
        self.sessions: dict[Session, asyncio.Event] = {}
        """Each with the event that wakes its sender."""
        self.shelf = TileShelf()
        self.tile_senders: set[asyncio.Event] = set()
        """The events that wake them."""
        self._asked_for_tiles_at = -math.inf
        self._uplink = uplink
        self._board = Board()
        self._world: protocol.World | None = None
        self._level_path = ""
        self._robots: list[protocol.Robot] = []
        self._online: set[str] = set()
        self._roster_at = -math.inf
        self._requests: set[asyncio.Task[None]] = set()

    def admit(self, hello: bytes, now: float) -> Session:
        session = Session(hello, self.key, self._board, now)
        if len(self.sessions) >= MAX_OPERATORS:
            raise ProtocolError(f"This viewer is full, with {MAX_OPERATORS} operators.")
        self.sessions[session] = asyncio.Event()
        return session

    def dismiss(self, session: Session) -> None:
        del self.sessions[session]
        self._uplink.leave(session)

    def receive(self, session: Session, data: bytes, now: float) -> None:
        message = session.receive(data, now)
        match message:
            case protocol.Ack():
                self.sessions[session].set()
            case protocol.Drive():
                self._uplink.drive(session, message)
            case protocol.Stop():
                self._uplink.stop(session, message.robot)
            case protocol.Subscribe():
                self._announce()
            case protocol.Hello() | protocol.WantTiles():
                pass
            case _:
                task = asyncio.create_task(self._ask_relay(session, message))
                self._requests.add(task)
                task.add_done_callback(self._requests.discard)

    def post(self, events: Iterable[protocol.Event]) -> None:
        for event in events:
            robot = getattr(event, "robot", None)
            if robot is None or robot in self._online:
                self._board.post(event)
        for wake in self.sessions.values():
            wake.set()

    def set_roster(self, robots: list[protocol.Robot], now: float) -> None:
        self._roster_at = now
        self._show_roster(robots)

    def set_world(self, world: protocol.World) -> None:
        self._world = world
        self._show_world()

    def set_level(self, glb: bytes) -> None:
        self.level = glb
        self._level_path = f"/level.glb?{hashlib.sha256(glb).hexdigest()[:16]}"
        self._show_world()

    def set_tiles(self, index: Mapping[Key, int], tiles: list[protocol.Tile]) -> None:
        self.shelf.update(index, tiles)
        self._wake_tile_senders()

    def set_tile_textures(self, jpeg: bytes) -> None:
        self.shelf.textures = jpeg
        self._wake_tile_senders()

    @property
    def has_world(self) -> bool:
        """A live world starts with no level."""
        return bool(self._world and (self._world.live or self._level_path))

    def hears_relay(self, now: float) -> bool:
        return now - self._roster_at <= RELAY_SILENCE_S

    def heartbeat(self, now: float) -> None:
        """Call every session.HEARTBEAT_S or sooner."""
        self._announce()
        if not self.hears_relay(now):
            self._show_roster([msgspec.structs.replace(r, online=False) for r in self._robots])
        self.post([])
        if now - self._asked_for_tiles_at >= TILE_REQUEST_GAP_S:
            self._asked_for_tiles_at = now
            if missing := self.shelf.missing():
                self._uplink.ask_for_tiles(missing)

    def _wake_tile_senders(self) -> None:
        for wake in self.tile_senders:
            wake.set()

    def _show_roster(self, robots: list[protocol.Robot]) -> None:
        online = {robot.name for robot in robots if robot.online}
        for name in self._online - online:
            self._board.withdraw(name)
        self._robots, self._online = robots, online
        self.post([protocol.Roster(robots)])

    def _show_world(self) -> None:
        if self._world and self.has_world:
            path = "" if self._world.live else self._level_path
            self.post([msgspec.structs.replace(self._world, level=path)])

    def _announce(self) -> None:
        full = {
            robot
            for session in self.sessions
            for robot, level in session.levels.items()
            if level == "full" and robot in self._online
        }
        self._uplink.announce([session.operator_id for session in self.sessions], sorted(full))

    async def _ask_relay(self, session: Session, request: protocol.Request) -> None:
        session.queue(await self._uplink.request(session, request))
        if session in self.sessions:
            self.sessions[session].set()
