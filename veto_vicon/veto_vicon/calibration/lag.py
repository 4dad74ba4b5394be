"""Likely offsets between two clocks, from how fast the body turns, on which all frames agree."""

import numpy as np
from scipy import ndimage, signal

from veto_common.geometry import Floats
from veto_vicon.calibration.track import Track
from veto_vicon.rigid import rotation_of

STEP_S, WINDOW_STEPS = 0.02, 8
MOST_STEPS = 400_000
LEAST_OVERLAP = 0.4
"""Of the shorter track."""
CANDIDATES = 6


def likely_offsets(vicon: Track, other: Track, expected_s: float, within_s: float) -> list[float]:
    """What to add to the other's stamps to get Vicon's, the likeliest first."""
    step = max(STEP_S, max(vicon.duration, other.duration) / MOST_STEPS)
    (one, known), (two, also_known) = _turning(vicon, step), _turning(other, step)

    def sums(first: Floats, second: Floats) -> Floats:
        return np.asarray(signal.correlate(first, second))

    # Pearson's correlation at every lag, over just the steps that both have.
    count = np.maximum(sums(known, also_known), 1e-9)
    mean_one, mean_two = sums(one, also_known) / count, sums(known, two) / count
    spread = (sums(one**2, also_known) / count - mean_one**2).clip(0)
    spread *= (sums(known, two**2) / count - mean_two**2).clip(0)
    scores = (sums(one, two) / count - mean_one * mean_two) / np.sqrt(spread + 1e-14)
    offsets = signal.correlation_lags(len(one), len(two)) * step + vicon.times[0] - other.times[0]
    scores[
        (count < LEAST_OVERLAP * min(known.sum(), also_known.sum()))
        | (np.abs(offsets - expected_s) > within_s)
    ] = -1
    peaks, _ = signal.find_peaks(np.pad(scores, 1, constant_values=-1), height=0, distance=5)
    best = sorted(peaks - 1, key=lambda at: -scores[at])[:CANDIDATES]
    return [float(offsets[at]) for at in best]


def _turning(track: Track, step: float) -> tuple[Floats, Floats]:
    """The angle turned in a short while from each step on, and 1 where that is known."""
    times = track.times[0] + step * np.arange(int(track.duration / step) + 1)
    later = times + WINDOW_STEPS * step
    known = track.covers(times) & track.covers(later)
    angles = (rotation_of(track.at(times)).inv() * rotation_of(track.at(later))).magnitude()
    return ndimage.median_filter(angles, 5) * known, known.astype(float)
