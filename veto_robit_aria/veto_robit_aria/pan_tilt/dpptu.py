"""Directed Perception's PTU: words ended by a space, and replies in plain English."""

import re

from veto_robit_aria.delimited import DelimitedReader
from veto_robit_aria.pan_tilt.unit import Degrees, PanTiltUnit

LONGEST_REPLY_BYTES = 80
POSITION_REPLY_BYTES = 59
"""Both axes, at their shortest."""
_RESOLUTION = re.compile(rb" (\d{1,4}(?:\.\d+)?) seconds arc per position")
_POSITION = re.compile(rb" Current (Pan|Tilt) position is (-?\d{1,6})")


class Dpptu(PanTiltUnit):
    PAN, TILT = (-158, 158), (-46, 30)

    def __init__(self, inverted: bool) -> None:
        super().__init__(inverted)
        self._replies = DelimitedReader(b"*", b"\r", LONGEST_REPLY_BYTES)
        self._degrees_a_step: list[float] = []
        """Of pan, then of tilt. Models differ, so nothing moves until the unit has told both."""
        self._pan_steps: int | None = None

    @property
    def awaited_bytes(self) -> int:
        return POSITION_REPLY_BYTES

    def _begin(self) -> None:
        self._replies.held, self._degrees_a_step, self._pan_steps = b"", [], None
        # Move at once, answer in words, and tell the resolution of each axis.
        self._output += b" I FV PR TR "

    def _hear(self, data: bytes, now: float) -> Degrees | None:
        position, scales = None, self._degrees_a_step
        for reply in self._replies.feed(data):
            if len(scales) < 2:
                if (found := _RESOLUTION.fullmatch(reply)) and float(found[1]) >= 1:
                    scales.append(float(found[1]) / 3600)
            elif found := _POSITION.fullmatch(reply):
                if found[1] == b"Pan":
                    self._pan_steps = int(found[2])
                elif self._pan_steps is not None:
                    position = self._pan_steps * scales[0], int(found[2]) * scales[1]
        return position

    def _speak(self, now: float) -> None:
        scales = self._degrees_a_step
        if len(scales) == 2 and (target := self._take_move(now)):
            self._output += b"PP%d TP%d " % (
                round(target[0] / scales[0]),
                round(target[1] / scales[1]),
            )
        if self._take_query(now):
            self._output += b"PP TP "
