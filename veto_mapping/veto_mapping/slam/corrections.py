"""How the poses that robots were given have since been moved, as by a loop closure."""

from collections import deque

import numpy as np

from veto_common.geometry import Floats, Pose
from veto_mapping.slam.atlas import Atlas, Key

MOST_ENTRIES = 20_000
SAME = 0.002
"""In metres and in radians."""


class Corrections:
    def __init__(self, atlas: Atlas) -> None:
        self.robots: list[str] = []
        self._atlas = atlas
        self._entries = deque[tuple[int, float, Key, Pose]](maxlen=MOST_ENTRIES)
        self._newest: dict[str, tuple[Key, Pose]] = {}

    def note(self, robot: str, stamp: float, key: Key) -> None:
        """From this stamp on, the robot's pose hangs on that key, as it now lies."""
        pose, last = self._atlas.pose(key), self._newest.get(robot)
        if last is None:
            self.robots.append(robot)
        if last is None or last[0] is not key or max(map(abs, pose.relative_to(last[1]))) > SAME:
            self._newest[robot] = key, pose
            self._entries.append((self.robots.index(robot), stamp, key, pose))

    def rows(self) -> Floats:
        """The robot's index, the stamp, and the x, y and yaw to put before a pose of that time."""
        rows = [
            (robot, stamp, *self._atlas.pose(key).compose(pose.inverse()))
            for robot, stamp, key, pose in self._entries
        ]
        return np.array(rows, np.float64).reshape(-1, 5)
