"""The LMS2xx's telegrams: 02, an address, a length, the payload, a CRC."""

import struct
from enum import IntEnum

START = 0x02
TO_LASER, FROM_LASER = range(0x05), range(0x80, 0x85)
MAX_PAYLOAD = 812
REPLY = 0x80
"""Added to a request's number."""
PASSWORD = b"SICK_LMS"
BAUD_MODES = {38400: 0x40, 19200: 0x41, 9600: 0x42}
UNIT_CODES = {10: 0, 1: 1, 100: 2}
"""By millimetres in a count."""
MEASURING_MODES = {1: 5, 2: 3, 3: 1}
"""By the number of reflector bits, which are taken from the top of each range."""
OUT_OF_RANGE = 8
"""The code for no return lies this far under the largest value, and other codes above it."""
_HEAD = struct.Struct("<BBH")


class Request(IntEnum):
    RESET = 0x10
    MODE = 0x20
    VARIANT = 0x3B
    SETTINGS = 0x77


class Mode(IntEnum):
    INSTALL = 0x00
    STREAM = 0x24
    QUIET = 0x25


class Report(IntEnum):
    POWER_ON = 0x90
    REFUSAL = 0x92
    SCAN = 0xB0


def crc(data: bytes) -> int:
    value = previous = 0
    for byte in data:
        value = (value << 1 & 0xFFFF) ^ (0x8005 if value & 0x8000 else 0) ^ (previous << 8 | byte)
        previous = byte
    return value


def telegram(payload: bytes, address: int = TO_LASER[0]) -> bytes:
    body = _HEAD.pack(START, address, len(payload)) + payload
    return body + crc(body).to_bytes(2, "little")


class TelegramReader:
    """Finds the payloads in a noisy stream. Between calls it holds less than one telegram."""

    def __init__(self, addresses: range) -> None:
        self.damaged = 0
        self.held = b""
        self._addresses = addresses

    def feed(self, data: bytes) -> list[bytes]:
        stream, position = self.held + data, 0
        payloads = []
        while 0 <= (start := stream.find(START, position)) <= len(stream) - _HEAD.size:
            _, address, length = _HEAD.unpack_from(stream, start)
            position, end = start + 1, start + _HEAD.size + length
            if address not in self._addresses or not 0 < length <= MAX_PAYLOAD:
                continue
            if end + 2 > len(stream):
                break
            if crc(stream[start:end]).to_bytes(2, "little") == stream[end : end + 2]:
                payloads.append(stream[start + _HEAD.size : end])
                position = end + 2
            else:
                self.damaged += 1
        self.held = stream[start:] if start >= 0 else b""
        return payloads
