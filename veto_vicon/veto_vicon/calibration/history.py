"""The recent poses of the few subjects that calibration needs."""

from collections import deque
from collections.abc import Iterable
from itertools import takewhile

import numpy as np

from veto_common.geometry import Floats
from veto_vicon.bodies import Snapshot
from veto_vicon.calibration.track import Track
from veto_vicon.rigid import COLUMNS

SHORTEST_STEP_S = 0.007
MOST_SAMPLES = 15_000


class History:
    def __init__(self, subjects: Iterable[str]) -> None:
        self._rows = {name: deque[tuple[float, Floats]](maxlen=MOST_SAMPLES) for name in subjects}

    def note(self, snapshot: Snapshot, stamp: float) -> None:
        """Only what was measured."""
        for name, rows in self._rows.items():
            if name not in snapshot.names or (rows and stamp - rows[-1][0] < SHORTEST_STEP_S):
                continue
            if not snapshot.predicted[index := snapshot.names.index(name)]:
                rows.append((stamp, snapshot.poses[index].copy()))

    def track(self, subject: str, since: float) -> Track:
        recent = list(takewhile(lambda row: row[0] >= since, reversed(self._rows[subject])))
        poses = np.array([pose for _, pose in recent]).reshape(-1, COLUMNS)
        return Track.of(np.array([stamp for stamp, _ in recent]), poses)
