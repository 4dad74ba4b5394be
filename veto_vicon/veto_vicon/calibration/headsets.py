"""Calibrating a headset, and watching whether that still holds. Whoever fits is who wears it."""

import contextlib
import math
from collections.abc import Mapping

import numpy as np

from veto_common.geometry import Floats
from veto_vicon.calibration.first_guess import misfits
from veto_vicon.calibration.solver import Calibration, PoorMotionError, calibrate
from veto_vicon.calibration.store import Headset
from veto_vicon.calibration.t_pose import t_pose
from veto_vicon.calibration.track import Track

People = Mapping[str, Mapping[str, str]]
"""Each person's subject for each part."""

MOST_OFFSET_S = 2.5
LAGS_S = np.linspace(-0.15, 0.15, 21)
"""A link's delay differs from one day to the next."""
LEAST_CHECKED = 5


def by_motion(heads: Mapping[str, Track], people: People, head: Track) -> tuple[str, Calibration]:
    """`heads` has what Vicon saw of each person's. Raises PoorMotionError."""
    found, problems = [], []
    for person, track in sorted(heads.items(), key=lambda each: not len(each[1].times)):
        try:
            if not len(track.times):
                raise PoorMotionError(
                    f"Vicon does not see {people[person]['head']}. Make sure that it is defined "
                    "in the Vicon software, and in view."
                )
            found.append((person, calibrate(track, head, within_s=MOST_OFFSET_S)))
        except PoorMotionError as error:
            problems.append(error)
    if not found:
        raise problems[0]
    return min(found, key=lambda each: each[1].rms_m)


def by_t_pose(
    seen: Mapping[str, Floats], people: People, head: Floats, up: Floats
) -> tuple[str, Calibration]:
    def wholeness(person: str) -> int:
        return sum(subject in seen for subject in people[person].values())

    found = []
    for person in people:
        with contextlib.suppress(PoorMotionError):
            found.append((person, t_pose(seen, people[person], head, up)))
    if len(found) > 1:
        raise PoorMotionError("several people have their arms out, and only you may.")
    likeliest = max(people, key=wholeness)
    return found[0] if found else (likeliest, t_pose(seen, people[likeliest], head, up))


def residual(headset: Headset, vicon: Track, head: Track) -> tuple[float, float]:
    """The median, in metres and degrees. It is NaN when there is nothing to compare."""
    best = math.nan, math.nan
    for lag in LAGS_S.tolist() if len(vicon.times) > 2 * LEAST_CHECKED else ():
        if (shared := vicon.covers(head.times + lag)).sum() >= LEAST_CHECKED:
            known = Calibration(headset.room_from_vicon, headset.head_from_markers, lag)
            errors = misfits(known.predict(vicon, head.times[shared]), head.poses[shared])
            metres, radians = np.median(errors, axis=1).tolist()
            if not metres + 0.3 * radians >= best[0] + 0.3 * math.radians(best[1]):
                best = metres, math.degrees(radians)
    return best
