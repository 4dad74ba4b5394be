"""The last few seconds of a head's poses, moved from its own clock to ours."""

from collections import deque

import numpy as np

from veto_common.geometry import Floats

MOST_BATCHES = 200
KEPT_S = 10.0


class HeadTrail:
    def __init__(self) -> None:
        self._batches = deque[tuple[float, Floats]](maxlen=MOST_BATCHES)

    def extend(self, rows: Floats, arrival: float) -> None:
        """Each row starts with its time on the headset's clock."""
        self._batches.append((arrival, rows))
        while arrival - self._batches[0][0] > KEPT_S:
            self._batches.popleft()

    def since(self, start: float) -> Floats:
        if not self._batches:
            return np.empty((0, 8))
        rows = np.vstack([rows for _, rows in self._batches])
        # The batch that was least late says most about the clocks.
        rows[:, 0] += min(arrival - own[-1, 0] for arrival, own in self._batches)
        return rows[rows[:, 0] >= start]
