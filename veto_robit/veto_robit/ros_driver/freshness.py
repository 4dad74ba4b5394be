"""How old a stream's messages are, without the sender's clock having to agree with ours."""

import math

JITTER_S = 0.02
DRIFT = 0.001
"""How much slower than ours the sender's clock may run."""
CALENDAR_S = 1e9
"""Earlier stamps are simulated time, which runs at any rate."""


class Delay:
    """How much longer a message took than the quickest one so far. Skew cancels out."""

    def __init__(self) -> None:
        self._least = math.inf
        self._stamp = -math.inf
        self._measured_at = 0.0

    def measure(self, stamp: float, now: float) -> float:
        # A backlog keeps its order, so stamps that go back come from a clock that was set back.
        set_back = stamp < self._stamp - JITTER_S
        least = math.inf if set_back else self._least + DRIFT * (now - self._measured_at)
        self._least = min(least, now - stamp)
        self._stamp, self._measured_at = stamp, now
        return math.inf if set_back else now - stamp - self._least


class Freshness:
    def __init__(self) -> None:
        self._since_stamped = Delay()
        self._since_sent = Delay()
        self._stamp = 0.0
        self._offset = math.nan

    def age(self, stamp: float, sent: float, now: float) -> float:
        """`stamp` is the header's and `sent` the middleware's, each 0 if there is none.

        A message that repeats the last stamp has no news, and is infinitely old.
        """
        if stamp and stamp == self._stamp:
            return math.inf
        age = max(
            self._since_stamped.measure(stamp, now) if stamp > CALENDAR_S else 0.0,
            self._since_sent.measure(sent, now) if sent else 0.0,
        )
        self._stamp = stamp
        if stamp and age < math.inf:
            self._offset = stamp + age - now
        return age

    def senders_time(self, now: float) -> float:
        """What the clock that stamps the headers reads now. NaN until a stamp has come."""
        return now + self._offset
