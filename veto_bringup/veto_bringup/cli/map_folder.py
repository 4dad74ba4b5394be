"""The folder that `veto map` writes."""

import itertools
import os
import re
import shutil
import signal
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path

from veto_bringup.cli.command import check_outputs
from veto_bringup.cli.true_level import true_level
from veto_bringup.lab.scene import scene_beside, scene_of, seen_beside
from veto_common.errors import InputError
from veto_common.files import write_atomic
from veto_common.geometry import Pose
from veto_mapping.maps.building import BuildingMap, Grid
from veto_mapping.maps.save import map_files
from veto_perception.photos.album import Album
from veto_perception.photos.photo import Photo
from veto_perception.photos.studio import Studio, building_of
from veto_server.scene.scene_file import EMPTY
from veto_server.scene.store import Store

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
    def __init__(
        self, path: Path, logs: Sequence[Path], base: BuildingMap | None, force: bool
    ) -> None:
        """`base` is the map that is being extended. Raises InputError now if writing would fail."""
        self.warnings: list[str] = []
        self._path, self._base = path, base
        try:
            nearest = next(folder for folder in (path, *path.parents) if os.path.lexists(folder))
            if not nearest.is_dir():
                raise InputError(nearest, "this is a file, but -o names a folder.")
            tempfile.TemporaryFile(dir=nearest).close()
            targets = [*(path / name for name in NAMES), *path.glob("trajectory-*.txt")]
        except OSError as error:
            raise InputError(path, f"cannot be written ({str(error.strerror).lower()}).") from None
        self._scene = Store(scene_beside(path / NAV2))
        self._base_scene = Store(scene_of(base.files[0])) if base else None
        self._drawn = self._base_scene.load() if self._base_scene else EMPTY
        if self._drawn is not EMPTY:
            targets.append(self._scene.path)
        self._seen = seen_beside(self._scene.path)
        check_outputs(targets, [*logs, *(base.files if base else ())], force)
        if self._drawn is EMPTY and self._scene.exists:
            self.warnings.append(
                f"{self._scene.path} was drawn on an earlier map, and is kept. Check that its "
                "zones are still in their places."
            )

    def write(self, grid: Grid, trajectory: Trajectory, photos: Iterable[Photo]) -> list[Path]:
        with tempfile.TemporaryDirectory() as draft:
            return self._write(grid, trajectory, self._gather(Path(draft), grid, photos))

    def _gather(self, draft: Path, grid: Grid, photos: Iterable[Photo]) -> Path:
        """What cameras saw of the map that is extended, and those of the photos that add to it."""

        if self._base_scene and (earlier := seen_beside(self._base_scene.path)).is_dir():
            shutil.copytree(earlier, draft, dirs_exist_ok=True)
        studio = None
        for photo in photos:
            studio = studio or Studio(Album(draft), building_of(grid, grid))
            while studio.backlog:
                studio.work()
            studio.add(photo)
            studio.work()
        return draft

    def _keep_seen(self, draft: Path) -> None:
        if os.path.lexists(self._seen):
            names = (self._seen.with_suffix(f".seen-{number}") for number in itertools.count(1))
            aside = self._seen.rename(next(name for name in names if not os.path.lexists(name)))
            self.warnings.append(f"what cameras saw of the earlier map is now in {aside}.")
        if any(draft.iterdir()):
            shutil.copytree(draft, self._seen)
            shutil.copymode(self._path, self._seen)

    def _write(self, grid: Grid, trajectory: Trajectory, seen: Path) -> list[Path]:
        places, zones = (self._base.places, self._base.zones) if self._base else ((), ())
        building = BuildingMap(self._path.resolve().name, grid, places, zones)
        files = {
            **map_files(grid, self._path / NAV2, places, zones),
            **map_files(grid, self._path / ARIA, places, zones),
            self._path / LEVEL: true_level(building, self._drawn.tree, seen, self.warnings)[0].glb,
            self._path / TRAJECTORY: _lines(trajectory),
            **self._own_trajectories(trajectory),
        }
        # Ctrl-C must not leave some files of this map among those of the last one.
        handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
        try:
            self._path.mkdir(parents=True, exist_ok=True)
            for path, data in files.items():
                write_atomic(path, data)
            self._keep_seen(seen)
            if self._base_scene and self._drawn is not EMPTY:
                self._scene.save_copy(self._drawn, self._base_scene)
                self._scene.close()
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


def _lines(steps: Iterable[tuple[str, float, Pose]]) -> bytes:
    lines = (f"{stamp:.6f} {x:.5f} {y:.5f} {yaw:.6f}\n" for _, stamp, (x, y, yaw) in steps)
    return "".join(lines).encode()
