"""What the scans teach about a robot's odometry."""

import math

from veto_common.geometry import Pose

DEAD_AFTER_SLIDES = 3
MEMORY_M = 30.0
TRUST_M = 1.0
"""The wheels start as though found exact over this distance."""
MAX_ERROR, LAG_M = 0.2, 0.02
"""A step that is further off, as a share and a length, was a slip and teaches nothing."""


class Wheels:
    def __init__(self) -> None:
        self.slides = 0
        """In how many scans in a row the robot has moved though its wheels have not."""
        self._true_m = self._told_m = TRUST_M

    def corrected(self, odometry: Pose | None) -> Pose | None:
        """Worn tyres make every distance a few percent wrong, and bare corridors hide that."""
        if odometry is None or self.slides >= DEAD_AFTER_SLIDES:
            return None
        scale = self._true_m / self._told_m
        return Pose(odometry.x * scale, odometry.y * scale, odometry.yaw)

    def compare(self, odometry: Pose, matched: Pose) -> None:
        """Learn from a step whose length the scan pinned down."""
        told = math.hypot(odometry.x, odometry.y)
        true = (matched.x * odometry.x + matched.y * odometry.y) / told if told else 0.0
        if told > abs(odometry.yaw) / 2 and abs(true - told) < MAX_ERROR * told + LAG_M:
            kept = math.exp(-told / MEMORY_M)
            self._true_m, self._told_m = kept * self._true_m + true, kept * self._told_m + told
