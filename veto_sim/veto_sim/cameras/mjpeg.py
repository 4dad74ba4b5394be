"""One reader of a camera, served as a network camera does: `GET /ROBOT` gives Motion JPEG.

`GET /ROBOT/depth` gives depth and colour, with no HTTP round them, for the simulator's own use.
"""

import socket
from collections.abc import Container
from contextlib import suppress

LONGEST_REQUEST_BYTES = 4096
REQUEST_PATIENCE_S = 10.0
SEND_BUFFER_BYTES = 65_536
"""Few old pictures can wait for a slow reader."""
GREETING = b"HTTP/1.0 200 OK\r\nContent-Type: multipart/x-mixed-replace; boundary=picture\r\n\r\n"
REFUSAL = b"HTTP/1.0 404 Not Found\r\n\r\nAsk for /ROBOT, by the name of a simulated robot.\n"
PART = b"--picture\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n%b\r\n"


class Stream:
    """Nothing blocks. A reader that is behind skips pictures."""

    def __init__(self, link: socket.socket, now: float) -> None:
        self.robot = ""
        self.is_open, self.is_depth = True, False
        self._link = link
        self._opened_at = now
        self._request = self._unsent = b""
        link.setblocking(False)
        link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        link.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, SEND_BUFFER_BYTES)

    @property
    def wants_picture(self) -> bool:
        return self.is_open and bool(self.robot) and not self._unsent

    def attend(self, robots: Container[str], now: float) -> None:
        """Read the request, notice a reader that has left, and send what is outstanding."""
        try:
            with suppress(BlockingIOError):
                if not (data := self._link.recv(LONGEST_REQUEST_BYTES)):
                    raise ConnectionResetError
                if not self.robot:
                    self._hear(data, robots)
            if not self.robot and now - self._opened_at > REQUEST_PATIENCE_S:
                raise TimeoutError
        except OSError:
            self._close()
        self._flush()

    def show(self, jpeg: bytes) -> None:
        self._unsent = jpeg if self.is_depth else PART % (len(jpeg), jpeg)
        self._flush()

    def _hear(self, data: bytes, robots: Container[str]) -> None:
        self._request += data
        if b"\r\n\r\n" not in self._request and len(self._request) < LONGEST_REQUEST_BYTES:
            return
        name = self._request.decode("latin-1").removeprefix("GET /").partition(" ")[0]
        self.is_depth, name = name.endswith("/depth"), name.removesuffix("/depth")
        if name not in robots:
            self._link.send(REFUSAL)
            raise ConnectionRefusedError
        self.robot, self._unsent = name, b"" if self.is_depth else GREETING

    def _flush(self) -> None:
        try:
            with suppress(BlockingIOError):
                if self._unsent:
                    self._unsent = self._unsent[self._link.send(self._unsent) :]
        except OSError:
            self._close()

    def _close(self) -> None:
        self.is_open = False
        self._link.close()
