"""What the lab's cameras have seen between the floor and the robot's top, such as a table's top."""

import math

from veto_common.geometry import Floats, Pose
from veto_robit.safety.motion import Hold, Speed
from veto_robit.safety.surroundings import NO_POINTS

EXTRA_GAP = 0.1
"""A camera places things less well than a laser does."""
SILENCE_S = 1.5
BLIND_SPEED = Speed(0.3, 0.8)
BLIND = Hold("limit", "Slowed: the camera gives no depth, so overhangs cannot be seen.")


class Overhangs:
    def __init__(self) -> None:
        self.has_camera = False
        self.points = self.walls = NO_POINTS
        """In the odometry frame, so that they stay right while the news stops."""
        self._saw_at = -math.inf
        self._looks_ahead = False

    def hear(
        self,
        points: Floats,
        walls: Floats,
        map_from_odom: Pose,
        sees: bool,
        looks_ahead: bool,
        now: float,
    ) -> None:
        to_odom = map_from_odom.inverse()
        self.points, self.walls = (
            to_odom.apply(each[abs(each).sum(axis=1) < 1e9]) for each in (points, walls)
        )
        self._saw_at, self._looks_ahead = now if sees else -math.inf, looks_ahead

    def is_blind(self, now: float) -> bool:
        return self.has_camera and now - self._saw_at > SILENCE_S

    def sees_ahead(self, now: float) -> bool:
        return self._looks_ahead and now - self._saw_at <= SILENCE_S
