"""The GameBots port. Nothing here blocks, and no client can hold up another."""

import socket
from collections.abc import Callable
from contextlib import suppress

from veto_sim.server import HOST, listen
from veto_sim.usarsim.arena import Arena
from veto_sim.usarsim.commands import all_commands
from veto_sim.usarsim.session import Session

DEFAULT_PORT = 3000
MAX_CLIENTS = 64
READ_BYTES = 16_384


class GameBotsServer:
    def __init__(
        self, arena: Arena, port: int, complain: Callable[[str], None], host: str = HOST
    ) -> None:
        self.sessions: dict[socket.socket, Session] = {}
        self._arena = arena
        self._complain = complain
        self._commands = all_commands()
        self._listener = listen(port, host)
        self.port: int = self._listener.getsockname()[1]

    def step(self) -> None:
        with suppress(OSError):
            self._welcome(self._listener.accept()[0])
        for link, session in list(self.sessions.items()):
            try:
                self._converse(link, session)
            except OSError:
                session.is_over = True
            if session.is_over:
                self._hang_up(link)

    def close(self) -> None:
        for link in list(self.sessions):
            self._hang_up(link)
        self._listener.close()

    def _welcome(self, link: socket.socket) -> None:
        if len(self.sessions) >= MAX_CLIENTS:
            link.close()
            return
        link.setblocking(False)
        link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        link.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
        self.sessions[link] = Session(self._arena, self._commands, self._complain)

    def _converse(self, link: socket.socket, session: Session) -> None:
        with suppress(BlockingIOError):
            if session.can_receive:
                session.receive(data := link.recv(READ_BYTES))
                session.is_over = not data
        session.step()
        with suppress(BlockingIOError):
            if session.unsent:
                del session.unsent[: link.send(session.unsent)]

    def _hang_up(self, link: socket.socket) -> None:
        self.sessions.pop(link).close()
        link.close()
