"""The fields of CARMEN's laser and odometry lines."""

import math
from typing import NamedTuple

from veto_common.geometry import Floats, Pose, wrap_angle
from veto_mapping.logs.log import MAX_BEAMS
from veto_mapping.logs.text import LATEST_S, LineError, bounded, numbers


class Optics(NamedTuple):
    first_angle: float
    step: float
    max_range: float


class LaserLine(NamedTuple):
    kind: str
    stamp: float
    ranges: Floats
    optics: Optics | None
    """None in the old kinds of line, which carry no angles."""
    laser: Pose | None
    robot: Pose | None


def laser_line(kind: str, words: list[str]) -> LaserLine:
    """`words` follow the kind, and end with a stamp, a host and the logger's stamp."""
    if kind.startswith(("ROBOTLASER", "RAWLASER")):
        return _with_optics(kind, words)
    end = 1 + _count(kind, words, 0)
    _expect(kind, words, end + 9)
    laser, robot = _poses(words, end)
    return LaserLine(kind, _stamp(words[end + 6]), numbers(words[1:end]), None, laser, robot)


def odometry_line(words: list[str]) -> tuple[float, Pose]:
    _expect("ODOM", words, 9)
    x, y, yaw = bounded(words[:3], "the pose")
    return _stamp(words[6]), Pose(x, y, wrap_angle(yaw))


def _with_optics(kind: str, words: list[str]) -> LaserLine:
    ranges_end = 8 + _count(kind, words, 7)
    end = ranges_end + 1 + _count(kind, words, ranges_end)
    laser = robot = None
    if kind.startswith("RAW"):
        _expect(kind, words, end + 3)
    else:
        # Early versions have no turn axis. A line that ends with its host is cut instead.
        is_early = len(words) == end + 13 and not words[-1][0].isalpha()
        _expect(kind, words, end + 14 - is_early)
        laser, robot = _poses(words, end)
    first, field, step = bounded(words[1:4], "an angle", 2 * math.tau)
    ranges = numbers(words[8:ranges_end])
    step = step or field / max(len(ranges) - 1, 1)
    optics = Optics(first, step, bounded(words[4:5], "the maximum range", math.inf)[0])
    return LaserLine(kind, _stamp(words[-3]), ranges, optics, laser, robot)


def _count(kind: str, words: list[str], index: int) -> int:
    if index >= len(words):
        raise LineError(f"this {kind} line is cut short")
    word = words[index]
    if not (word.isdecimal() and len(word) < 9 and int(word) <= MAX_BEAMS):
        raise LineError(f"{word[:20]!r} is not a count of readings up to {MAX_BEAMS:,}")
    return int(word)


def _expect(kind: str, words: list[str], count: int) -> None:
    if len(words) != count:
        fault = "is cut short" if len(words) < count else "is too long"
        raise LineError(f"this {kind} line {fault}: {len(words) + 1} fields, not {count + 1}")


def _poses(words: list[str], start: int) -> tuple[Pose, Pose]:
    x, y, yaw, robot_x, robot_y, robot_yaw = bounded(words[start : start + 6], "a pose")
    return Pose(x, y, wrap_angle(yaw)), Pose(robot_x, robot_y, wrap_angle(robot_yaw))


def _stamp(word: str) -> float:
    return bounded([word], "the stamp", LATEST_S)[0]
