"""What Vicon's cameras make of the truth: noise, bodies that are hidden, and their own frame."""

import numpy as np
from scipy.spatial.transform import Rotation

from veto_common.geometry import Floats
from veto_vicon.rigid import compose, inverse, pose_rows

NOISE_M, NOISE_RAD = 0.0004, 0.001
VOLUME_RADIUS_M = 6.0
HIDDEN_EVERY_S = 25.0
HIDDEN_FOR_S = (0.1, 1.2)


class Cameras:
    def __init__(self, count: int, map_from_vicon: Floats, upright: Floats, seed: int) -> None:
        self._centre, self._from_map, self._upright = (
            map_from_vicon[:2],
            inverse(map_from_vicon),
            upright,
        )
        self._chance = np.random.default_rng(seed)
        self._hidden_for = np.zeros(count)

    def see(self, truth: Floats, seconds: float) -> Floats:
        """Of poses in the map, `seconds` after the last frame. A hidden one is NaN."""
        chance, count = self._chance, len(truth)
        hides = chance.random(count) < seconds / HIDDEN_EVERY_S
        self._hidden_for = np.where(
            hides, chance.uniform(*HIDDEN_FOR_S, count), self._hidden_for - seconds
        )
        turns = Rotation.from_rotvec(chance.normal(0, NOISE_RAD, (count, 3)))
        noise = pose_rows(
            chance.normal(0, NOISE_M, (count, 3)), turns * Rotation.from_quat(self._upright[3:])
        )
        poses = compose(compose(self._from_map, truth), noise)
        is_outside = np.linalg.norm(truth[:, :2] - self._centre, axis=1) > VOLUME_RADIUS_M
        poses[is_outside | (self._hidden_for > 0)] = np.nan
        return poses
