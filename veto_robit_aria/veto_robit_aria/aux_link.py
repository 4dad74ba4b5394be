"""One of the robot's AUX serial ports, reached through its firmware."""

from collections.abc import Callable

from veto_robit_aria.arcos.commands import MAX_STRING, AuxPort, command
from veto_robit_aria.links import Link, LinkError

MAX_HELD_BYTES = 4096


class AuxLink(Link):
    def __init__(self, name: str, port: AuxPort, awaited_bytes: Callable[[], int]) -> None:
        self.name = name
        self._port = port
        self._awaited_bytes = awaited_bytes
        self._send: Callable[[bytes], None] | None = None
        self._is_open = self._asked = False
        self._arrived = b""

    def route(self, send: Callable[[bytes], None] | None) -> None:
        """How to send frames on the robot's new connection, or None when it has ended."""
        self._send = send
        self.close()

    def deliver(self, payload: bytes) -> None:
        if self._is_open and payload[0] == self._port.reply:
            self._arrived, self._asked = (self._arrived + payload[1:])[-MAX_HELD_BYTES:], False

    def open(self, now: float) -> bool:
        if self._send:
            self._send(command(self._port.read, 0))  # Empties the firmware's buffer.
            self._is_open = True
        return self._is_open

    def read(self) -> bytes:
        if not self._is_open:
            raise LinkError("the connection to the robot was lost")
        arrived, self._arrived = self._arrived, b""
        return arrived

    def write(self, data: bytes) -> None:
        pieces = (data[at : at + MAX_STRING] for at in range(0, len(data), MAX_STRING))
        frames = b"".join(command(self._port.write, piece) for piece in pieces)
        if not self._asked and (count := self._awaited_bytes()):
            frames += command(self._port.read, count)
            self._asked = True
        if frames and self._send:
            self._send(frames)

    def close(self) -> None:
        self._is_open, self._asked, self._arrived = False, False, b""
