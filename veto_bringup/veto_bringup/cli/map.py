"""Build a map from laser logs or bags."""

import argparse
import contextlib
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Self

from rich.console import Console
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from veto_bringup.cli import command
from veto_bringup.cli.command import Result, add_force_argument
from veto_common.errors import InputError, VetoError
from veto_common.geometry import Pose, wrap_angle
from veto_mapping.logs.several import Logs

if TYPE_CHECKING:
    from veto_perception.photos.photo import Photo
    from veto_perception.recordings.bag_photos import Way

FURTHEST_START_M = 1e6
_coordinate = command.number(-FURTHEST_START_M, FURTHEST_START_M)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "logs",
        type=Path,
        nargs="+",
        metavar="LOG_OR_BAG",
        help="a CARMEN log, an ARIA .2d log, or a ROS 1 or 2 bag; several make one map",
    )
    parser.add_argument(
        "-o", "--output", type=Path, required=True, metavar="DIR", help="the folder to write to"
    )
    parser.add_argument("--extend", type=Path, metavar="MAP", help="add to this saved map")
    parser.add_argument(
        "--start",
        type=_coordinate,
        nargs=3,
        metavar=("X", "Y", "YAW"),
        help="where the first robot starts in the map, in m and rad",
    )
    parser.add_argument(
        "--start-of",
        nargs=4,
        action="append",
        default=[],
        metavar=("ROBOT", "X", "Y", "YAW"),
        help="where one of several robots starts; may be repeated",
    )
    parser.add_argument(
        "--scan-topic",
        action="append",
        default=[],
        metavar="TOPIC",
        help="use this laser of a bag; may be repeated, once for each robot",
    )
    add_force_argument(parser)


def run(args: argparse.Namespace) -> Result:

    from veto_bringup.cli.map_folder import OutputFolder
    from veto_mapping.logs.read import open_log
    from veto_mapping.logs.several import Logs
    from veto_mapping.maps.load import load_map

    starts = {name: _pose(numbers) for name, *numbers in args.start_of}
    logs = Logs([open_log(path, args.scan_topic) for path in args.logs])
    base = load_map(args.extend) if args.extend else None
    folder = OutputFolder(args.output, logs.files, base, args.force)

    # Loading numba takes a while, and mistakes should not wait for it.
    from veto_mapping.slam.slam import Slam
    from veto_perception.recordings.bag_photos import Way

    robots: list[str] = []
    ways = defaultdict[str, Way](Way)
    with MapProgress(logs) as progress:
        slam = Slam(base=base.grid if base else None)
        for robot, start in starts.items():
            slam.place(robot, start)
        for scan in logs.scans():
            if scan.robot not in robots:
                if args.start and not robots and scan.robot not in starts:
                    slam.place(scan.robot, _pose(args.start))
                robots.append(scan.robot)
            slam.add(scan)
            ways[scan.robot].note_scan(scan.stamp, scan.fan)
            progress.count_scan()
        progress.begin("refining the map")
        slam.finish()
        grid, trajectory = slam.grid(), slam.trajectory()
        progress.begin("generating the level")
        for robot, stamp, pose in sorted(trajectory):
            ways[robot].poses.append((stamp, pose))
        files = folder.write(grid, trajectory, _photos(logs, ways, folder.warnings.append))

    warnings = [*(base.warnings if base else ()), *logs.warnings, *slam.warnings]
    warnings += folder.warnings
    warnings += [
        f"--start-of names no robot '{name}'; the robots are {robots}."
        for name in starts
        if name not in robots
    ]
    for warning in warnings:
        print(f"veto: warning: {warning}", file=sys.stderr)
    for damage in logs.damage:
        print(f"veto: damaged: {damage}", file=sys.stderr)
    xmin, ymin, xmax, ymax = bounds = grid.bounds
    who = f" of {len(robots)} robots ({', '.join(robots)})" if len(robots) > 1 else ""
    partly = " The log is damaged; the map holds what could be read." if logs.damage else ""
    return Result(
        text=f"Wrote {args.output}: {xmax - xmin:.1f} x {ymax - ymin:.1f} m, from "
        f"{len(trajectory):,} scans{who}; loops closed: {slam.loops:,}.{partly}",
        json={
            "scans": len(trajectory),
            "robots": robots,
            "loops": slam.loops,
            "bounds": [round(value, 3) for value in bounds],
            "files": [str(path) for path in files],
            "warnings": warnings,
            "damage": [
                {"file": str(damage.path), "line": damage.line, "cause": damage.cause}
                for damage in logs.damage
            ],
        },
    )


def _photos(logs: Logs, ways: "dict[str, Way]", warn: Callable[[str], None]) -> "Iterator[Photo]":
    from veto_mapping.logs.bag import BagLog
    from veto_perception.recordings.bag_photos import bag_photos

    for log, name in logs.named:
        own = {
            robot.removeprefix(name).lstrip("/"): way
            for robot, way in ways.items()
            if not name or f"{robot}/".startswith(f"{name}/")
        }
        # Whatever is damaged in it has been reported with its scans.
        with contextlib.suppress(InputError):
            yield from bag_photos(log.path, own, warn) if isinstance(log, BagLog) and own else ()


def _pose(words: list[str] | list[float]) -> Pose:
    try:
        x, y, yaw = (_coordinate(str(word)) for word in words)
    except argparse.ArgumentTypeError as error:
        raise VetoError(f"--start-of takes a robot, then X Y YAW; {error}.") from None
    return Pose(x, y, wrap_angle(yaw))


LINES_APART_S = 5.0


class MapProgress:
    """How far `veto map` is: a bar on a terminal, and otherwise a line now and then."""

    def __init__(self, logs: Logs) -> None:
        self._logs = logs
        self._stage = "mapping"
        self._scans = 0
        self._line_at = time.monotonic()
        console = Console(stderr=True)
        self._live = None
        if console.is_terminal:
            self._live = Live(
                console=console, get_renderable=self._bar, transient=True, redirect_stdout=False
            )

    def __enter__(self) -> Self:
        if self._live:
            self._live.start()
        return self

    def __exit__(self, *_: object) -> None:
        if self._live:
            self._live.stop()

    def count_scan(self) -> None:
        self._scans += 1
        self.begin(self._stage)

    def begin(self, stage: str) -> None:
        self._stage = stage
        if not self._live and time.monotonic() > self._line_at + LINES_APART_S:
            self._line_at = time.monotonic()
            print(f"veto: {stage}: {self._state()}", file=sys.stderr, flush=True)

    def _state(self) -> str:
        return f"{self._logs.progress:.0%} read, {self._scans:,} scans"

    def _bar(self) -> Table:
        row = Table.grid(padding=1)
        row.add_row(Text(self._stage), ProgressBar(1, self._logs.progress, 30), Text(self._state()))
        return row
