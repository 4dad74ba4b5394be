"""The T-pose method: outstretched arms show which way the person faces, in one moment."""

import math
from collections.abc import Mapping

import numpy as np

from veto_common.geometry import Floats, Pose
from veto_vicon.calibration.solver import Calibration, PoorMotionError
from veto_vicon.rigid import compose, inverse, rotation_of, standing_at

NEEDED = {"left_hand": "the left hand", "right_hand": "the right hand", "head": "the headset"}
MARKERS_AHEAD_M = 0.1
"""Of the eyes: they are on the headset's front."""
LEAST_SPAN_M, MOST_SLOPE = 0.9, 0.25


def t_pose(
    seen: Mapping[str, Floats], subjects: Mapping[str, str], head: Floats, up: Floats
) -> Calibration:
    """`seen` has poses by subject, and `subjects` names one for each part. `head` is in the
    headset's room, where y is up. `up` is any pose that makes Vicon's up z."""
    for part, what in NEEDED.items():
        if subjects[part] not in seen:
            raise PoorMotionError(
                f"there is no data from {what}. Make sure that {subjects[part]} is defined in the "
                "Vicon software, and in view."
            )
    left, right, markers = (compose(up, seen[subjects[part]])[:3] for part in NEEDED)
    across = right - left
    if (span := math.hypot(*across[:2])) < LEAST_SPAN_M or abs(across[2]) > MOST_SLOPE * span:
        raise PoorMotionError("hold both arms straight out to the sides, and look ahead.")
    facing = math.atan2(across[1], across[0]) + math.pi / 2
    eyes = markers - MARKERS_AHEAD_M * np.array([math.cos(facing), math.sin(facing), 0.0])

    level_from_room = standing_at(Pose(), "y")
    ear_x, ear_y, _ = rotation_of(level_head := compose(level_from_room, head)).apply((1, 0, 0))
    turn = Pose(yaw=math.atan2(ear_y, ear_x) + math.pi / 2 - facing)
    level_from_upright = standing_at(turn, "z")
    level_from_upright[:3] = level_head[:3] - rotation_of(level_from_upright).apply(eyes)
    world = compose(compose(inverse(level_from_room), level_from_upright), up)
    return Calibration(world, compose(inverse(compose(world, seen[subjects["head"]])), head), 0.0)
