"""How often a client gets a frame and how large, learnt from how soon it answers."""

import math
from collections import deque
from typing import NamedTuple

from veto_teleop_vr import protocol

LEAST_BYTES, FIRST_BYTES, MOST_BYTES = 400, 16_000, 1_000_000
QUEUE_S = 0.02
"""A frame that waits this long behind another was sent too soon."""
TRANSFER_S = 0.1
"""A frame that takes this much longer than a small one was too large."""
LEAN_EVERY = 16
BASE_MEMORY = 4 * LEAN_EVERY


class Sent(NamedTuple):
    number: int
    at: float
    size: int
    was_alone: bool


class Pace:
    def __init__(self, now: float) -> None:
        self.round_trip = 0.0
        self.answered_at = now
        self._budget = float(FIRST_BYTES)
        self._gap = 0.0
        self._unanswered: deque[Sent] = deque()
        self._recent: deque[float] = deque(maxlen=BASE_MEMORY)
        self._quickest = 0.0
        self._count = 0

    @property
    def queueing(self) -> float:
        """How much longer the last frame took than the link needs, in seconds."""
        return self.round_trip - self._quickest

    @property
    def budget(self) -> int:
        """Bytes for the next frame. Only a small one now and then tells distance from thinness."""
        return LEAST_BYTES if self._is_probing else int(self._budget)

    def opens_at(self) -> float:
        """When the next frame may leave."""
        if not self._unanswered:
            return -math.inf
        if len(self._unanswered) >= protocol.WINDOW or self._is_probing:
            return math.inf
        return self._unanswered[-1].at + self._gap

    def sent(self, number: int, size: int, now: float) -> None:
        if not self._unanswered:
            self.answered_at = now
        self._unanswered.append(Sent(number, now, size, not self._unanswered))
        self._count += 1

    def answered(self, number: int, now: float) -> None:
        if not self._unanswered or number > self._unanswered[-1].number:
            return
        while self._unanswered and self._unanswered[0].number <= number:
            self._learn(self._unanswered.popleft(), now)

    @property
    def _is_probing(self) -> bool:
        return self.round_trip > TRANSFER_S / 2 and self._count % LEAN_EVERY == 2

    def _learn(self, frame: Sent, now: float) -> None:
        self.answered_at, self.round_trip = now, now - frame.at
        self._recent.append(self.round_trip)
        self._quickest = min(self._recent)
        if self.queueing < QUEUE_S:
            self._gap *= 0.97
        elif not frame.was_alone:
            self._gap = min(self._gap + self.queueing, self.round_trip)
        if self.queueing > TRANSFER_S:
            if frame.was_alone and frame.size > LEAST_BYTES:
                self._budget = max(LEAST_BYTES, frame.size * 0.8 * TRANSFER_S / self.queueing)
        elif frame.size > self._budget / 2:
            growth = 1.5 if self.queueing < QUEUE_S else 1.05
            self._budget = min(MOST_BYTES, self._budget * growth)
