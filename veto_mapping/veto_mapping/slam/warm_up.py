"""Compiling the kernels of SLAM, or loading them from the cache, before a robot waits."""

import math

import numpy as np

from veto_common.geometry import Pose
from veto_common.readings import Fan
from veto_mapping.logs.scan import Scan
from veto_mapping.slam.slam import Slam


def warm_up() -> None:
    angles = np.arange(180) * math.tau / 180
    box = 3 / np.maximum(np.abs(np.cos(angles)), 1.5 * np.abs(np.sin(angles)))
    scan = Scan(0.0, Fan(0.0, 0.0, 0.0, 0.0, math.tau / 180, box), Pose())
    first = Slam()
    first.add(scan)
    second = Slam(base=first.grid())
    second.add(scan)
    second.add(scan)
    second.finish()
