"""Speed limits that others, such as rules, have asked for. They can only slow a robot."""

import math
from typing import NamedTuple

from veto_robit.safety.motion import Hold

LONGEST_S = 60.0
MAX_SOURCES = 64
SLOWEST = 1e-6
"""Stands for 0, by which no arc can be scaled."""
LONGEST_REASON = 200


class Limit(NamedTuple):
    linear: float
    until: float
    hold: Hold


class AskedLimits:
    def __init__(self) -> None:
        self._by_source: dict[str, Limit] = {}

    def set(self, source: str, linear: float, seconds: float, reason: str, now: float) -> None:
        """It replaces that source's earlier one. A speed that is no number counts as 0."""
        self._by_source = {
            key: limit
            for key, limit in self._by_source.items()
            if key != source and now < limit.until
        }
        if not seconds > 0:
            return
        linear = max(SLOWEST, 0.0 if math.isnan(linear) else linear)
        why = f": {reason[:LONGEST_REASON].rstrip('.')}" if reason else ""
        hold = Hold("limit", f"Slowed to {round(linear, 2):g} m/s{why}.")
        self._by_source[source] = Limit(linear, now + min(seconds, LONGEST_S), hold)
        if len(self._by_source) > MAX_SOURCES:
            del self._by_source[max(self._by_source, key=self._by_source.__getitem__)]

    def lowest(self, now: float) -> Limit | None:
        return min((each for each in self._by_source.values() if now < each.until), default=None)
