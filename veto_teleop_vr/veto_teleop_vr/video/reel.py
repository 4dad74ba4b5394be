"""The newest picture of one camera, shared by all who watch it."""

from collections import deque
from typing import NamedTuple

LEFT, RIGHT = 0, 1
LARGEST_JPEG_BYTES = 4_000_000
LONE_EYE_S = 0.5
"""With no pair for this long, the left eye alone is better than nothing."""
DELAY_MEMORY = 1000


class Still(NamedTuple):
    number: int
    taken_at: float
    left: bytes
    right: bytes = b""


class Reel:
    def __init__(self) -> None:
        self._single: Still | None = None
        self._pair: Still | None = None
        self._stamps: list[object] = [None, None]
        self._right = b""
        self._count = 0
        self._delays: deque[float] = deque(maxlen=DELAY_MEMORY)

    def put(self, eye: int, jpeg: bytes, stamp: object, sent_at: float, now: float) -> None:
        """A pair shares its `stamp`. `sent_at` is on the robot's clock, which need not agree with
        ours: a picture is as old as it took longer than the quickest of late."""
        if not 0 < len(jpeg) <= LARGEST_JPEG_BYTES:
            return
        self._stamps[eye] = stamp
        if eye == LEFT:
            self._delays.append(now - sent_at)
            self._count += 1
            self._single = Still(self._count, sent_at + min(self._delays), jpeg)
        else:
            self._right = jpeg
        if self._single and self._stamps[LEFT] == self._stamps[RIGHT]:
            self._pair, self._stamps = self._single._replace(right=self._right), [None, None]

    def newest(self, both_eyes: bool) -> Still | None:
        single, pair = self._single, self._pair
        if both_eyes and single and pair and single.taken_at - pair.taken_at < LONE_EYE_S:
            return pair
        return single

    def clear(self) -> None:
        """Nobody watches any more. The numbers go on."""
        self._single = self._pair = None
        self._stamps, self._right = [None, None], b""
        self._delays.clear()
