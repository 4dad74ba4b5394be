"""From a LaserScan, however odd and however mounted, to a level scan."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from veto_common.geometry import Floats, Mount
from veto_robit.driver import Scan
from veto_robit.model import LaserMount

LEVEL_RAD = math.radians(1)
STEEPEST_RAD = math.radians(30)
MOUNT_DIGITS = 4


class ScanError(Exception):
    """The scan cannot be used. The message follows 'The scan on TOPIC'."""


def read_scan(message: Any) -> Scan:
    """Beam i is at angle_min + i * angle_increment, whatever angle_max says."""
    ranges = np.array(message.ranges, dtype=np.float64)
    first, step = message.angle_min, message.angle_increment
    if not math.isfinite(first + step) or (not step and len(ranges) > 1):
        raise ScanError("has no usable angles")
    nearest = message.range_min if 0 < message.range_min < math.inf else 0.0
    # An unset range_max would turn every wall into no return.
    farthest = message.range_max if message.range_max > nearest else math.inf
    ranges[ranges >= farthest] = np.inf
    if not (np.isinf(ranges) | (ranges >= max(nearest, 1e-3))).any():
        raise ScanError("has no usable beam")
    return Scan(ranges, first, step, nearest, farthest)


def oddity(scan: Scan, angle_max: float) -> str:
    """What deserves a warning, in words that follow 'The scan on TOPIC'."""
    last = scan.angle_min + scan.angle_step * (len(scan.ranges) - 1)
    # Full-circle lasers are often one beam off.
    if not abs(last - angle_max) <= 1.5 * abs(scan.angle_step) + 1e-3:
        return f"ends at {last:.2f} rad by its increment, but its angle_max is {angle_max:.2f}"
    if not (np.isfinite(scan.ranges) & (scan.ranges > scan.range_min)).any():
        return "has no beam that hits anything"
    return ""


def tilt(base_from_laser: Floats) -> float:
    """How far the scan's plane is from level, whichever side is up."""
    return math.acos(min(1.0, abs(base_from_laser[2, 2])))


def mounted(scan: Scan, base_from_laser: Floats) -> Scan:
    if tilt(base_from_laser) > STEEPEST_RAD:
        degrees = math.degrees(tilt(base_from_laser))
        raise ScanError(f"is tilted by {degrees:.0f} degrees in tf, too far to brake by")
    yaw = math.atan2(base_from_laser[1, 0], base_from_laser[0, 0])
    # Rounded, so that noise in a moving edge does not make a new mount of every scan.
    place = (round(value, MOUNT_DIGITS) for value in (*base_from_laser[:3, 3].tolist(), yaw))
    laser = LaserMount(Mount(*place), flipped=bool(base_from_laser[2, 2] < 0))
    if tilt(base_from_laser) > LEVEL_RAD and scan.angle_step:
        scan = replace(scan, ranges=_seen_from_above(scan, base_from_laser[:2, :2], laser))
    return replace(scan, mount=laser)


def _seen_from_above(scan: Scan, projection: Floats, laser: LaserMount) -> Floats:
    """A tilted laser's beams are unevenly spaced and shorter in the plane; resample them."""
    count = len(scan.ranges)
    angles = scan.angle_min + scan.angle_step * np.arange(count)
    bearings = laser.mount.yaw + (-angles if laser.flipped else angles)
    x, y = np.linalg.solve(projection, np.stack((np.cos(bearings), np.sin(bearings))))
    shift = (np.arctan2(y, x) - angles + math.pi) % math.tau - math.pi
    beams = np.arange(count) + np.rint(shift / scan.angle_step).astype(np.intp)
    beams = np.where((beams >= 0) & (beams < count), beams, count)
    ranges = np.append(scan.ranges, np.nan)[beams]
    hit = np.isfinite(ranges) & (ranges >= scan.range_min)
    level: Floats = np.where(hit, np.maximum(ranges / np.hypot(x, y), scan.range_min), ranges)
    return level
