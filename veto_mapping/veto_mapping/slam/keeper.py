"""Keeps a map that is still being made on disk."""

import itertools
from pathlib import Path

from veto_common.errors import VetoError
from veto_mapping.maps.building import BuildingMap, Grid
from veto_mapping.maps.save import save_map


class MapKeeper:
    def __init__(self, path: Path, annotations: BuildingMap, state_file: Path | None) -> None:
        """`path` is only a wish: no file of an earlier run is ever replaced."""
        self._wish, self.annotations, self._state_file = path, annotations, state_file
        self._path: Path | None = None

    def keep_state(self, grid: Grid) -> None:
        """For the process that takes over should this one die."""
        if self._state_file:
            save_map(grid, self._state_file)

    def save(self, grid: Grid) -> Path:
        if not grid.occupied.any():
            raise VetoError("nothing has been mapped yet.")
        self.keep_state(grid)
        path = self._path or unused_name(self._wish)
        annotations = self.annotations
        save_map(grid, path, annotations.places, annotations.zones)
        self._path = path
        return path


def unused_name(path: Path) -> Path:
    """`path`, or else the first of NAME-2, NAME-3 ... that is free, as is its image's name."""
    numbered = (path.with_stem(f"{path.stem}-{number}") for number in itertools.count(2))
    return next(
        name
        for name in itertools.chain([path], numbered)
        if not name.exists() and not name.with_suffix(".pgm").exists()
    )
