"""A robot's firmware, or a laser's, on a loopback TCP port, for one client at a time."""

import socket
from contextlib import suppress

from veto_common.errors import VetoError
from veto_sim.devices.device import Device

HOST = "127.0.0.1"
READ_BYTES = 16_384


def listen(port: int, host: str = HOST) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except (OSError, OverflowError) as error:
        reason = str(getattr(error, "strerror", error)).partition(" (")[0].lower()
        raise VetoError(f"the simulator cannot listen on {host}:{port}: {reason}.") from None
    listener.setblocking(False)
    return listener


class FirmwareServer:
    def __init__(self, firmware: Device, port: int) -> None:
        self._firmware = firmware
        self._client: socket.socket | None = None
        self._listener = listen(port)
        self.port: int = self._listener.getsockname()[1]

    @property
    def has_client(self) -> bool:
        return self._client is not None

    def receive(self, now: float) -> None:
        if self._client is not None:
            self._read(self._client, now)
        with suppress(OSError):
            self._welcome(self._listener.accept()[0])

    def send(self) -> None:
        output = self._firmware.take_output()
        if self._client is not None and output:
            # What does not fit is lost, as on a serial line; the client's framing recovers.
            with suppress(OSError):
                self._client.send(output)

    def close(self) -> None:
        self._hang_up()
        self._listener.close()

    def _read(self, client: socket.socket, now: float) -> None:
        closes = self._firmware.closes
        try:
            data = client.recv(READ_BYTES)
        except BlockingIOError:
            self._firmware.receive(b"", now)
            return
        except OSError:
            data = b""
        self._firmware.receive(data, now)
        if not data or self._firmware.closes != closes:
            self._hang_up()

    def _welcome(self, client: socket.socket) -> None:
        if self._client is not None:
            client.close()
            return
        client.setblocking(False)
        client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._client = client
        self._firmware.close_link()

    def _hang_up(self) -> None:
        # The firmware is not told: as with a pulled cable, it is the watchdog that stops the robot.
        if self._client is not None:
            self._client.close()
        self._client = None
