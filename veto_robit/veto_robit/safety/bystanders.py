"""People whom motion capture tracks. The robot keeps clear of them, seen by its laser or not."""

import math
from collections.abc import Sequence

import numpy as np

from veto_common.geometry import Floats, Pose
from veto_robit.safety.brake import Hindrance
from veto_robit.safety.motion import Hold, Speed

SILENCE_S = 0.5
BLIND_SPEED = Speed(0.2, 0.6)
BLIND = Hold("limit", "Slowed: motion capture cannot tell where people are.")
WALKING = 1.4
MOST_GROWTH_M = 1.5
"""Once the news stops, each disc grows as fast as a person walks, up to this."""


class Bystanders:
    def __init__(self) -> None:
        self.are_expected = False
        """Then their silence is no sign that the way is clear."""
        self._names: Sequence[str] = ()
        self._discs: Floats = np.empty((0, 3))
        self._is_blind = False
        self._heard_at = -math.inf

    def hear(self, names: Sequence[str], discs: Floats, is_blind: bool, now: float) -> None:
        """`discs` has rows of x and y in the map, and a radius."""
        if len(names) == len(discs) and np.isfinite(discs).all():
            self._names, self._discs, self._is_blind, self._heard_at = names, discs, is_blind, now

    def are_unknown(self, is_placed: bool, now: float) -> bool:
        is_silent = now - self._heard_at > SILENCE_S
        return self.are_expected and (is_silent or self._is_blind or not is_placed)

    def hindrances(self, pose: Pose, reach: float, now: float) -> list[Hindrance]:
        growth = min(WALKING * max(0.0, now - self._heard_at - SILENCE_S / 5), MOST_GROWTH_M)
        spots = pose.inverse().apply(self._discs[:, :2])
        return [
            Hindrance(spot[None], radius + growth, "obstacle", name)
            for name, spot, radius in zip(
                self._names, spots, self._discs[:, 2].tolist(), strict=True
            )
            if math.hypot(*spot) < reach + radius + growth
        ]
