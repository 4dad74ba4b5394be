"""When a frame was taken, on our own clock.

Frames arrive late by varying amounts, and in bunches. So intervals come from the frames' numbers or
the server's stamps, and the offset from the frames that were least late.
"""

from veto_vicon.protocols.frame import Frame

DRIFT = 0.002
"""How much slower than ours the server's clock may run."""
JUMP_S = 1.0
"""A frame that seems this late shows that the server has paused, or started again."""
RATE_AFTER_S = 0.3


class FrameClock:
    def __init__(self) -> None:
        self.missed = 0
        """Frames whose numbers were skipped."""
        self.period_s = 0.0
        self.offset_s = 0.0
        """Our clock less the server's."""
        self._last: Frame | None = None
        self._stamp = 0.0
        self._anchor = 0, 0.0

    def stamp(self, frame: Frame, arrival: float) -> float:
        last, self._last = self._last, frame
        step = None if last is None else self._seconds_between(last, frame, arrival)
        if step is None or step < 0 or not -JUMP_S < arrival - (self._stamp + step) < JUMP_S:
            self._stamp, self._anchor = arrival, (frame.number or 0, arrival)
        elif step:
            self._stamp = min(
                self._stamp + step * (1 + DRIFT), max(arrival, self._stamp + step / 2)
            )
            if last and last.number is not None and frame.number is not None:
                self.missed += max(0, frame.number - last.number - 1)
        seconds = (frame.number or 0) * self.period_s if frame.seconds is None else frame.seconds
        self.offset_s = self._stamp - seconds
        return self._stamp

    def _seconds_between(self, last: Frame, frame: Frame, arrival: float) -> float:
        frames = (frame.number or 0) - (last.number or 0)
        if frame.seconds is not None and last.seconds is not None:
            step = frame.seconds - last.seconds
            self.period_s = step / max(frames, 1) if step > 0 else self.period_s
            return step
        # The UDP stream does not tell its rate.
        count, span = (frame.number or 0) - self._anchor[0], arrival - self._anchor[1]
        if frames > 0 and count > 0 and span >= RATE_AFTER_S:
            self.period_s = span / count
        return frames * self.period_s if self.period_s or frames <= 0 else arrival - self._stamp
