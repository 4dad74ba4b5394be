"""The fields inside a payload: little-endian integers and NUL-ended text."""

import struct


class PacketError(ValueError):
    """A payload has a good checksum, but not the fields of its type."""


class Fields:
    """Reads a payload from the byte after its type."""

    def __init__(self, payload: bytes) -> None:
        self._payload = payload
        self._position = 1

    def take(self, count: int) -> bytes:
        if self._position + count > len(self._payload):
            raise PacketError(f"packet 0x{self._payload[0]:02X} ends early")
        self._position += count
        return self._payload[self._position - count : self._position]

    def numbers(self, layout: str) -> tuple[int, ...]:
        """`layout` is a `struct` format."""
        return struct.unpack(f"<{layout}", self.take(struct.calcsize(f"<{layout}")))

    def optional(self, layout: str) -> int | None:
        """One number of a tail that older firmware cuts short."""
        try:
            return self.numbers(layout)[0]
        except PacketError:
            self._position = len(self._payload)
            return None

    def text(self) -> str:
        written = self._payload[self._position :].partition(b"\0")[0]
        self._position += len(written) + 1
        return "".join(chr(byte) if 32 <= byte < 127 else "?" for byte in written)


def text_field(text: str) -> bytes:
    return text.encode("ascii", errors="replace") + b"\0"
