"""What every emulated device is to its port."""

from abc import ABC, abstractmethod

MAX_OUTPUT_BYTES = 65_536
"""Like a serial line, a device does not wait for a reader."""


class Device(ABC):
    baud = 9600
    closes = 0
    """How often it has ended a connection itself."""
    _output = b""

    @abstractmethod
    def receive(self, data: bytes, now: float) -> None:
        """Call this often, with or without data."""

    def take_output(self) -> bytes:
        output, self._output = self._output, b""
        return output

    def close_link(self) -> None:
        """A new client has connected."""
        self._output = b""

    def _emit(self, data: bytes) -> None:
        if len(self._output) < MAX_OUTPUT_BYTES:
            self._output += data
