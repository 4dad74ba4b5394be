"""Paints new photos as they come, and kept ones again wherever the building has changed."""

import contextlib
import math
from collections.abc import Iterable

import numpy as np
from scipy.spatial import KDTree

from veto_common.errors import InputError
from veto_common.geometry import Floats
from veto_mapping.level.plan import draw_plan
from veto_mapping.maps.building import Grid
from veto_perception.camera import FrameError
from veto_perception.photos.album import Album
from veto_perception.photos.painter import Painter
from veto_perception.photos.patches import FLOOR_CELL_M, Building, Patch
from veto_perception.photos.photo import Photo
from veto_perception.photos.view import REACH_M


def building_of(walls: Grid, furnished: Grid, earlier: Building | None = None) -> Building:
    """The walls are those of the level, so that pictures lie on them. It raises VetoError."""
    plan = draw_plan(walls)
    return Building(plan.in_map(plan.walls), furnished, earlier)


class Studio:
    def __init__(self, album: Album, building: Building) -> None:
        self.album, self.painter = album, Painter(building)
        self.disk_problem = ""
        self._waiting: dict[int, set[Patch] | None] = dict.fromkeys(album.entries)
        """The kept photos to paint again: each on these patches, or on all."""

    @property
    def backlog(self) -> int:
        return len(self._waiting)

    def add(self, photo: Photo) -> None:
        """It raises FrameError."""
        if not self.album.is_full and self.painter.paint(self.album.next_number, photo):
            try:
                self.album.add(photo)
                self.disk_problem = ""
            except InputError as error:
                self.disk_problem = f"The pictures are not being kept: {error}"

    def move_to(self, building: Building) -> None:
        self._paint_again(self.painter.move_to(building))

    def correct(self, corrections: dict[str, Floats]) -> None:
        """After a loop closure."""
        try:
            places = self.album.correct(corrections)
        except InputError as error:
            self.disk_problem = f"The pictures are not being kept: {error}"
            places = [entry.place for entry in self.album.entries.values()]
        near = self.painter.building.patches_near
        spots = {(round(x), round(y)) for x, y, _ in places}
        patches = {patch for x, y in spots for patch in near(x, y, REACH_M + 1)}
        for patch in patches & self.painter.canvases.keys():
            self.painter.wipe(patch)
        self._paint_again(patches)

    def work(self) -> None:
        """Paints one kept photo. With none waiting, it drops those that are no longer used."""
        painter = self.painter
        if self._waiting:
            patches = self._waiting.pop(number := min(self._waiting))
            if photo := self.album.photo(number):
                with contextlib.suppress(FrameError):
                    painter.paint(number, photo, patches)
            return
        for number in painter.outdone:
            if painter.shares[number] <= 0:
                self.album.remove(number)
        painter.outdone.clear()

    def _paint_again(self, patches: Iterable[Patch]) -> None:
        patches, numbers = list(patches), list(self.album.entries)
        if not patches or not numbers:
            return
        places = np.array([entry.place[:2] for entry in self.album.entries.values()])
        reach = REACH_M + FLOOR_CELL_M / math.sqrt(2)
        nearby = KDTree([patch.middle for patch in patches]).query_ball_point(places, reach)
        for number, indexes in zip(numbers, nearby, strict=True):
            if indexes and (waiting := self._waiting.setdefault(number, set())) is not None:
                waiting.update(patches[index] for index in indexes)
