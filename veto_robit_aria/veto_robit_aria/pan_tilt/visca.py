"""Sony's VISCA, with the scale of the EVI-D30."""

from veto_robit_aria.delimited import DelimitedReader
from veto_robit_aria.pan_tilt.unit import Degrees, PanTiltUnit

REPLY_START, END = b"\x90", b"\xff"
CLEAR, SET_ADDRESS = b"\x88\x01\x00\x01", b"\x88\x30\x01"
MOVE, FULL_SPEED = b"\x81\x01\x06\x02", b"\x18\x14"
QUERY = b"\x81\x09\x06\x12"
DONE, ERROR = 0x50, 0x60
PAN_LIMIT, TILT_LIMIT = 95, 25
COUNTS_A_DEGREE = (880 / PAN_LIMIT, 300 / TILT_LIMIT)
NIBBLES = 8
POSITION_REPLY_BYTES = NIBBLES + 3


def encode_angles(angles: Degrees) -> bytes:
    counts = (round(angle * scale) for angle, scale in zip(angles, COUNTS_A_DEGREE, strict=True))
    return bytes(count >> shift & 0xF for count in counts for shift in (12, 8, 4, 0))


def decode_angles(nibbles: bytes) -> Degrees:
    packed = bytes.fromhex(nibbles.hex()[1::2])
    pan, tilt = (int.from_bytes(part, "big", signed=True) for part in (packed[:2], packed[2:]))
    return pan / COUNTS_A_DEGREE[0], tilt / COUNTS_A_DEGREE[1]


class Visca(PanTiltUnit):
    PAN, TILT = (-PAN_LIMIT, PAN_LIMIT), (-TILT_LIMIT, TILT_LIMIT)

    def __init__(self, inverted: bool) -> None:
        super().__init__(inverted)
        self._replies = DelimitedReader(REPLY_START, END, POSITION_REPLY_BYTES)

    @property
    def awaited_bytes(self) -> int:
        return POSITION_REPLY_BYTES

    def _begin(self) -> None:
        self._replies.held = b""
        self._output += CLEAR + END + SET_ADDRESS + END

    def _hear(self, data: bytes, now: float) -> Degrees | None:
        position = None
        for reply in filter(None, self._replies.feed(data)):
            if reply[0] == DONE and len(reply) == 1 + NIBBLES and max(reply[1:]) <= 0xF:
                position = decode_angles(reply[1:])
            elif reply[0] & 0xF0 == ERROR:
                self._sent = None  # It holds two commands at most, and refuses a third.
        return position

    def _speak(self, now: float) -> None:
        if self._take_query(now):
            self._output += QUERY + END
        elif target := self._take_move(now):
            self._output += MOVE + FULL_SPEED + encode_angles(target) + END
