"""The folder that `veto map` writes."""

import os
import re
import signal
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path

from veto_common.errors import InputError
from veto_common.files import write_atomic
from veto_common.geometry import Pose
from veto_mapping.maps.building import BuildingMap, Grid
from veto_mapping.maps.save import map_files

NAV2, IMAGE, ARIA, LEVEL, TRAJECTORY = NAMES = (
    "map.yaml",
    "map.pgm",
    "map.map",
    "level.glb",
    "trajectory.txt",
)
LONGEST_ROBOT_NAME = 100

Trajectory = Sequence[tuple[str, float, Pose]]


class OutputFolder:
    def __init__(self, path: Path, inputs: Sequence[Path]) -> None:
        """Raises InputError now if writing would fail later."""
        self._path = path
        try:
            nearest = next(folder for folder in (path, *path.parents) if os.path.lexists(folder))
            if not nearest.is_dir():
                raise InputError(nearest, "this is a file, but -o names a folder.")
            tempfile.TemporaryFile(dir=nearest).close()
            for target in (*(path / name for name in NAMES), *path.glob("trajectory-*.txt")):
                _check_target(target, inputs)
        except OSError as error:
            raise InputError(path, f"cannot be written ({str(error.strerror).lower()}).") from None

    def write(self, grid: Grid, trajectory: Trajectory, base: BuildingMap | None) -> list[Path]:
        from veto_mapping.level.generate import generate_level

        places, zones = (base.places, base.zones) if base else ((), ())
        building = BuildingMap(self._path.resolve().name, grid, places, zones)
        files = {
            **map_files(grid, self._path / NAV2),
            **map_files(grid, self._path / ARIA, places, zones),
            self._path / LEVEL: generate_level(building).glb,
            self._path / TRAJECTORY: _lines(trajectory),
            **self._own_trajectories(trajectory),
        }
        # Ctrl-C must not leave some files of this map among those of the last one.
        handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
        try:
            self._path.mkdir(parents=True, exist_ok=True)
            for path, data in files.items():
                write_atomic(path, data)
        except OSError as error:
            raise InputError(self._path, f"cannot be made ({error.strerror}).") from None
        finally:
            signal.signal(signal.SIGINT, handler)
        return list(files)

    def _own_trajectories(self, trajectory: Trajectory) -> dict[Path, bytes]:
        robots = dict.fromkeys(robot for robot, _, _ in trajectory)
        files: dict[Path, bytes] = {}
        for robot in robots if len(robots) > 1 else ():
            name = re.sub(r"[^\w.-]+", "-", robot)[:LONGEST_ROBOT_NAME]
            while (path := self._path / f"trajectory-{name}.txt") in files:
                name += "_"
            files[path] = _lines(step for step in trajectory if step[0] == robot)
        return files


def _check_target(target: Path, inputs: Sequence[Path]) -> None:
    if target.is_dir():
        raise InputError(target, "this is a folder, where a file is to be written.")
    if target.exists() and any(path.exists() and target.samefile(path) for path in inputs):
        raise InputError(target, "this input would be overwritten; give -o another folder.")


def _lines(steps: Iterable[tuple[str, float, Pose]]) -> bytes:
    lines = (f"{stamp:.6f} {x:.5f} {y:.5f} {yaw:.6f}\n" for _, stamp, (x, y, yaw) in steps)
    return "".join(lines).encode()
