"""The Canon VC-C4, which takes one command at a time and answers each."""

import re
from enum import IntEnum

from veto_robit_aria.delimited import DelimitedReader
from veto_robit_aria.links import LinkError
from veto_robit_aria.pan_tilt.unit import MOVE_S, Degrees, PanTiltUnit

COMMAND_START, REPLY_START, END = b"\xff", b"\xfe", b"\xef"
ADDRESS = b"00"
DEGREES_A_COUNT, CENTRE = 0.1125, 0x8000
SHORT_REPLY_BYTES, POSITION_REPLY_BYTES = 6, 14
_REPLY = re.compile(rb"..(.).([0-9A-F]{8})?", re.DOTALL)


class Order(IntEnum):
    PAN_SPEED = 0x50
    TILT_SPEED = 0x51
    STOP = 0x53
    INITIALISE = 0x58
    MOVE = 0x62
    POSITION = 0x63
    RANGE = 0x64
    CONTROL = 0x90
    POWER = 0xA0


class Status(IntEnum):
    OK = 0x30
    BUSY = 0x31
    BAD_ARGUMENT = 0x35
    WRONG_MODE = 0x39


def encode_angles(angles: Degrees) -> bytes:
    return b"".join(b"%04X" % (CENTRE + round(angle / DEGREES_A_COUNT)) for angle in angles)


def decode_angles(digits: bytes) -> Degrees:
    pan, tilt = ((int(part, 16) - CENTRE) * DEGREES_A_COUNT for part in (digits[:4], digits[4:]))
    return pan, tilt


class Vcc4(PanTiltUnit):
    PAN, TILT = (-98, 98), (-30, 88)

    def __init__(self, inverted: bool) -> None:
        super().__init__(inverted)
        self._replies = DelimitedReader(REPLY_START, END, POSITION_REPLY_BYTES)
        self._set_up: list[tuple[Order, bytes]] = []
        self._asked: Order | None = None
        self._must_stop = False
        self._quiet_until = 0.0

    @property
    def awaited_bytes(self) -> int:
        # A refusal is short, whatever was asked.
        held = len(self._replies.held)
        whole = SHORT_REPLY_BYTES if held < SHORT_REPLY_BYTES else POSITION_REPLY_BYTES
        return max(1, whole - held) if self._asked else 0

    def _begin(self) -> None:
        self._replies.held, self._asked, self._must_stop = b"", None, False
        self._set_up = [
            (Order.CONTROL, b"0"),
            (Order.POWER, b"1"),
            (Order.INITIALISE, b"0"),
            # It wakes with less tilt than it has.
            (Order.RANGE, b"1" + encode_angles(self.TILT)),
        ]

    def _hear(self, data: bytes, now: float) -> Degrees | None:
        for reply in map(_REPLY.fullmatch, self._replies.feed(data)):
            if reply is None or self._asked is None:
                continue
            asked, self._asked, self._heard_at = self._asked, None, now
            if reply[1][0] == Status.BUSY:
                self._quiet_until = now + MOVE_S
                if asked is Order.MOVE:
                    self._sent, self._must_stop = None, True
            elif reply[1][0] != Status.OK:
                raise LinkError(f"it refuses the command to {asked.name.lower()}")
            elif self._set_up:
                del self._set_up[0]
            elif reply[2]:
                return decode_angles(reply[2])
        return None

    def _speak(self, now: float) -> None:
        if self._asked or now < self._quiet_until:
            return
        if self._set_up:
            self._ask(*self._set_up[0])
        elif self._must_stop:
            self._must_stop = False
            self._ask(Order.STOP, b"0")
        elif target := self._take_move(now):
            self._ask(Order.MOVE, encode_angles(target))
        elif self._take_query(now):
            self._ask(Order.POSITION, b"")

    def _ask(self, order: Order, arguments: bytes) -> None:
        self._asked = order
        self._output += COMMAND_START + ADDRESS + bytes([0, order]) + arguments + END
