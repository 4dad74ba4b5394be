"""Several logs, one after another, as the scans of several robots."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace

from veto_common.errors import InputError
from veto_common.turn_check import TurnCheck, mirrored
from veto_mapping.logs.log import Log, Scan

# Puts right the scans of a laser that turn against the odometry.

MAX_HELD = 5000
"""Scans are held back until the robot has turned enough to tell, but no more than these."""

Laser = tuple[str, float, float, float, float]


def unmirrored(scans: Iterable[Scan], warn: Callable[[str], None]) -> Iterator[Scan]:
    checks = defaultdict[Laser, TurnCheck](TurnCheck)
    held: list[Scan] = []
    undecided, given_up = set[Laser](), set[Laser]()

    def put_right(scan: Scan) -> Scan:
        return replace(scan, fan=mirrored(scan.fan)) if checks[_laser(scan)].is_mirrored else scan

    for scan in scans:
        check = checks[laser := _laser(scan)]
        if scan.odom is not None and not check.is_settled:
            check.see(scan.fan, scan.odom)
            if check.is_mirrored:
                warn(_warning(scan, is_late=laser in given_up))
            if check.is_settled:
                undecided.discard(laser)
            elif laser not in given_up:
                undecided.add(laser)
        held.append(scan)
        if len(held) >= MAX_HELD:
            given_up |= undecided
            undecided.clear()
        if not undecided:
            yield from map(put_right, held)
            held.clear()
    yield from map(put_right, held)


def _laser(scan: Scan) -> Laser:
    fan = scan.fan
    return scan.robot, round(fan.x, 1), round(fan.y, 1), round(fan.z, 1), round(fan.first_angle, 0)


def _warning(scan: Scan, is_late: bool) -> str:
    whose = f"the scans of {scan.robot}" if scan.robot else "the scans"
    since = f" only from {scan.stamp:.1f} s on, and the map may be wrong" if is_late else ""
    return (
        f"{whose} turn against the odometry, so they are read mirrored{since}. The laser is upside "
        "down, or its driver lists the beams the wrong way round. If it is the odometry that turns "
        "the wrong way, the map is the building's mirror image."
    )


_SUFFIXES = re.compile(r"(?<=.)(\.([a-z]\w{1,5}|2d))+$", re.IGNORECASE)


class Logs:
    def __init__(self, logs: Sequence[Log]) -> None:
        self._logs = logs
        self._warnings: list[str] = []
        self._useless: dict[Log, InputError] = {}
        self.files = [file for log in logs for file in log.files]
        seen: dict[str, Log] = {}
        for log in logs:
            for file in log.files:
                if seen.setdefault(os.path.realpath(file), log) is not log:
                    raise InputError(file, "this log is given twice.")

    @property
    def progress(self) -> float:
        return sum(log.progress for log in self._logs) / len(self._logs)

    @property
    def warnings(self) -> list[str]:
        return [*(warning for log in self._logs for warning in log.warnings), *self._warnings]

    @property
    def damage(self) -> list[InputError]:
        """A log with no scan at all counts as damage, as long as another has some."""
        own = ([self._useless[log]] if log in self._useless else log.damage for log in self._logs)
        return [error for errors in own for error in errors]

    @property
    def named(self) -> list[tuple[Log, str]]:
        return list(zip(self._logs, self._names(), strict=True))

    def scans(self) -> Iterator[Scan]:
        """With several logs, each robot's name starts with that of its log."""
        for log, name in self.named:
            try:
                for scan in unmirrored(log.scans(), self._warnings.append):
                    robot = f"{name}/{scan.robot}".strip("/")
                    yield scan if robot == scan.robot else replace(scan, robot=robot)
            except InputError as error:
                if log.scan_count:
                    log.note_damage(error)
                else:
                    self._useless[log] = error
        if len(self._useless) == len(self._logs):
            raise self._useless[self._logs[0]]
        if not any(log.hits_anything for log in self._logs):
            log = next(log for log in self._logs if log.scan_count)
            raise InputError(log.path, "no beam of any scan hits anything, so there is no map.")

    def _names(self) -> list[str]:
        if len(self._logs) == 1:
            return [""]
        names: list[str] = []
        for number, log in enumerate(self._logs, start=1):
            name = _SUFFIXES.sub("", os.path.basename(os.path.abspath(log.path)))
            while name in names:
                name += f"-{number}"
            names.append(name)
        return names
