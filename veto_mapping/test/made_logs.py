"""CARMEN and ARIA logs of the drive in made_bags."""

import math

import numpy as np
from made_bags import of_pose, room_ranges, truth

from veto_common.geometry import Pose

MOUNT = Pose(0.15, 0.0, 0.0)


def _ranges(now, count=181, first=-90, step=1):
    angles = np.radians(first + step * np.arange(count))
    return room_ranges(of_pose(truth(now).compose(MOUNT)), angles), angles


def _numbers(values, digits=6):
    return " ".join(f"{value:.{digits}f}" for value in values)


def _end(now):
    return f"{100 + now:.6f} host {now:.6f}\n"


def _readings(now):
    optics = _numbers((-math.pi / 2, math.pi, math.radians(1), 81.9, 0.01))
    return f"0 {optics} 0 181 {_numbers(_ranges(now)[0], 3)} 2 7 7"


def flaser(now, count=181, first=-90, step=1, laser=None, robot=None):
    poses = _numbers((*(laser or truth(now).compose(MOUNT)), *(robot or truth(now))))
    return f"FLASER {count} {_numbers(_ranges(now, count, first, step)[0], 3)} {poses} {_end(now)}"


def robotlaser(now):
    poses = _numbers((*truth(now).compose(MOUNT), *truth(now)))
    return f"ROBOTLASER1 {_readings(now)} {poses} 0.5 0.4 0 0 0 {_end(now)}"


def rawlaser(now):
    return f"RAWLASER1 {_readings(now)} {_end(now)}"


def odom(now):
    """A little before and a little after `now`."""
    times = (now - 0.03, now + 0.04)
    return "".join(f"ODOM {_numbers(truth(time))} 0.5 0.4 0 {_end(time)}" for time in times)


def carmen(*writers, count=20, start_s=0.0):
    return "".join(write(start_s + index / 10) for index in range(count) for write in writers)


def aria(tags=("scan1",), flipped=False, count=20):
    sweep = "90.00 -90.00" if flipped else "-90.00 90.00"
    lines = ["LaserOdometryLog", "#A comment", "sick1pose: 150 0 0.00", f"sick1conf: {sweep} 181"]
    for now in np.arange(count) / 10:
        (x, y, yaw), (ranges, angles) = truth(now), _ranges(now)
        lines += [f"logTime: {100 + now:.3f}", "velocities: 500.00 22.92 0.00"]
        lines += [f"robot: {1000 * x:.0f} {1000 * y:.0f} {math.degrees(yaw):.2f}"]
        points = (1000 * ranges * np.stack((np.cos(angles), np.sin(angles)))).T
        forms = {
            "sick1": _numbers(1000 * ranges, 0),
            "scan1": "  ".join(_numbers(point, 0) for point in points[:: -1 if flipped else 1]),
        }
        lines += [f"{tag}: {forms[tag]}" for tag in tags]
    return "\n".join(lines) + "\n"
