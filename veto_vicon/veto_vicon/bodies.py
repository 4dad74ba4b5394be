"""Every body's newest pose. One that is hidden coasts on a decaying velocity, and is then lost."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from veto_common.geometry import Floats
from veto_vicon.protocols.frame import MAX_BODIES, Frame
from veto_vicon.rigid import COLUMNS, are_poses

SILENT_AFTER_S = 0.05
"""VRPN and the UDP stream may say nothing of a hidden body."""
LOST_AFTER_S = 0.5
COASTING_S = 0.15
"""Its velocity falls to a third in this time."""
SMOOTHING_S = 0.03
FASTEST = 15.0
"""m/s. Faster than this, a body has been mistaken for another."""


class Sighting(NamedTuple):
    pose: Floats
    is_predicted: bool


class Snapshot(NamedTuple):
    """Of the bodies that are not lost."""

    names: list[str]
    poses: Floats
    predicted: NDArray[np.bool_]

    def by_name(self) -> dict[str, Sighting]:
        return dict(
            zip(self.names, map(Sighting, self.poses, self.predicted.tolist()), strict=True)
        )


class Bodies:
    def __init__(self) -> None:
        self.rows: dict[str, int] = {}
        """Of every name that has been heard of."""
        self._poses = np.zeros((MAX_BODIES, COLUMNS))
        self._velocities = np.zeros((MAX_BODIES, 3))
        self._seen_at = np.full(MAX_BODIES, -np.inf)
        self._is_hidden = np.zeros(MAX_BODIES, bool)

    @property
    def never_seen(self) -> list[str]:
        return [name for name, row in self.rows.items() if self._seen_at[row] == -np.inf]

    def take(self, frame: Frame, stamp: float) -> None:
        for name in frame.names:
            if name not in self.rows and len(self.rows) < MAX_BODIES:
                self.rows[name] = len(self.rows)
        rows = np.array([self.rows.get(name, -1) for name in frame.names], np.intp)
        seen = are_poses(frame.poses) & frame.poses[:, :3].any(axis=1)
        self._is_hidden[rows[rows >= 0]] = ~seen[rows >= 0]
        poses, rows = frame.poses[seen & (rows >= 0)], rows[seen & (rows >= 0)]
        gaps = np.maximum(stamp - self._seen_at[rows], 1e-4)[:, None]
        speeds = (poses[:, :3] - self._poses[rows, :3]) / gaps
        is_plausible = (gaps < LOST_AFTER_S) & (np.abs(speeds) < FASTEST).all(axis=1, keepdims=True)
        earlier = self._velocities[rows]
        smoothed = earlier + (speeds - earlier) * -np.expm1(-gaps / SMOOTHING_S)
        self._velocities[rows] = np.where(is_plausible, smoothed, 0.0)
        poses[:, 3:] /= np.linalg.norm(poses[:, 3:], axis=1, keepdims=True)
        self._poses[rows], self._seen_at[rows] = poses, stamp

    def at(self, now: float) -> Snapshot:
        ages = now - self._seen_at[: len(self.rows)]
        rows = np.flatnonzero(ages < LOST_AFTER_S)
        predicted, poses = self._is_hidden[rows] | (ages[rows] > SILENT_AFTER_S), self._poses[rows]
        coasted = COASTING_S * -np.expm1(-np.maximum(ages[rows], 0) / COASTING_S) * predicted
        poses[:, :3] += self._velocities[rows] * coasted[:, None]
        names = list(self.rows)
        return Snapshot([names[row] for row in rows.tolist()], poses, predicted)
