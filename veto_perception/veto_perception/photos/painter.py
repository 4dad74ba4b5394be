"""Keeps the sharpest view of each part of each patch."""

from collections import Counter
from collections.abc import Container
from dataclasses import dataclass, field

import cv2
import numpy as np
from numpy.typing import NDArray

from veto_perception.backend import Bytes, Singles
from veto_perception.photos.patches import TEXELS, Building, Patch
from veto_perception.photos.photo import Photo
from veto_perception.photos.view import REACH_M, View

CELLS = 32
"""Views compete for squares, of which a patch has this many a side."""
SHARPER = 1.3
"""A view must be this much sharper to take a square. With less, pictures would be all seams."""
OUTDATED_S, NEARLY_AS_SHARP = 120.0, 0.8
"""Posters are taken down, so a newer view need not be sharper."""
FEWEST_CELLS = 12
MAX_PATCHES, UNPACKED = 6000, 200
QUALITY = 80
NOBODY = -1


@dataclass
class Canvas:
    sharpness: Singles = field(default_factory=lambda: np.zeros((CELLS, CELLS), np.float32))
    owners: NDArray[np.int32] = field(
        default_factory=lambda: np.full((CELLS, CELLS), NOBODY, np.int32)
    )
    """The number of the photo that each square is from."""
    pixels: Bytes | None = None
    """BGRA, with an alpha of 0 where nothing was seen. Most canvases keep only `webp`."""
    webp: bytes = b""


class Painter:
    def __init__(self, building: Building) -> None:
        self.building = building
        self.canvases: dict[Patch, Canvas] = {}
        self.changed: dict[Patch, None] = {}
        """In order. One that has no canvas is gone."""
        self.shares = Counter[int]()
        """How many squares each photo has."""
        self.outdone: set[int] = set()
        """Photos that have lost squares to others."""
        self._stamps: dict[int, float] = {}
        self._unpacked: dict[Patch, None] = {}

    @property
    def is_full(self) -> bool:
        return len(self.canvases) >= MAX_PATCHES

    def paint(self, number: int, photo: Photo, only: Container[Patch] | None = None) -> bool:
        """Returns whether any of it was used. It raises FrameError."""
        view, (x, y) = View(photo, self.building), photo.pose[:2, 3].tolist()
        self._stamps[number] = photo.stamp
        for patch in self.building.patches_near(x, y, REACH_M):
            has_room = patch in self.canvases or not self.is_full
            if has_room and (only is None or patch in only) and view.may_show(patch):
                self._paint_patch(number, view, patch)
        return self.shares[number] > 0

    def move_to(self, building: Building) -> set[Patch]:
        """Returns the patches that are new, and so still blank."""
        before, now = self.building.wall_patches, building.wall_patches
        self.building = building
        for patch in (before - now) & self.canvases.keys():
            self.wipe(patch)
        return now - before

    def wipe(self, patch: Patch) -> None:
        self._disown(self.canvases.pop(patch).owners)
        self._unpacked.pop(patch, None)
        self.changed[patch] = None

    def pixels_of(self, patch: Patch) -> Bytes:
        canvas = self.canvases[patch]
        if canvas.pixels is None:
            canvas.pixels = np.zeros((TEXELS, TEXELS, 4), np.uint8)
            if canvas.webp:
                read = cv2.imdecode(np.frombuffer(canvas.webp, np.uint8), cv2.IMREAD_UNCHANGED)
                assert read is not None
                # WebP leaves out an alpha that is opaque all over.
                canvas.pixels[..., 3], canvas.pixels[..., : read.shape[2]] = 255, read
        self._unpacked.pop(patch, None)
        self._unpacked[patch] = None
        if len(self._unpacked) > UNPACKED:
            self.webp_of(oldest := next(iter(self._unpacked)))
            self.canvases[oldest].pixels = None
            del self._unpacked[oldest]
        return canvas.pixels

    def webp_of(self, patch: Patch) -> bytes:
        canvas = self.canvases[patch]
        if not canvas.webp and canvas.pixels is not None:
            quality = cv2.IMWRITE_WEBP_QUALITY, QUALITY
            canvas.webp = cv2.imencode(".webp", canvas.pixels, quality)[1].tobytes()
        return canvas.webp

    def _paint_patch(self, number: int, view: View, patch: Patch) -> None:
        offered = view.sharpness(patch, CELLS)
        # A square is blended with its neighbours, so those must be in sight too.
        offered *= cv2.erode(offered, np.ones((3, 3), np.uint8)) > 0
        if np.count_nonzero(offered) < FEWEST_CELLS:
            return
        canvas = self.canvases.get(patch) or Canvas()
        owners = np.unique(canvas.owners).tolist()
        stamp = view.photo.stamp
        old = [each for each in owners if abs(stamp - self._stamps.get(each, stamp)) > OUTDATED_S]
        needed = canvas.sharpness * np.where(np.isin(canvas.owners, old), NEARLY_AS_SHARP, SHARPER)
        if np.count_nonzero(offered > needed) < FEWEST_CELLS:
            return
        # Once it is used, it takes all that it shows about as well: a seam may cut through a word.
        wins = offered > np.minimum(needed, canvas.sharpness / SHARPER**0.5)
        self.canvases[patch] = canvas
        self._blend(self.pixels_of(patch), view.picture_of(patch, TEXELS), wins, canvas.sharpness)
        self.outdone.update(self._disown(canvas.owners[wins]))
        # The best so far stays the measure, lest each photo give way to a slightly worse one.
        is_new = wins & np.isin(canvas.owners, old)
        canvas.sharpness = np.where(is_new, offered, np.maximum(canvas.sharpness, offered * wins))
        canvas.owners[wins], canvas.webp = number, b""
        self.shares[number] += int(wins.sum())
        self.changed[patch] = None

    def _blend(self, pixels: Bytes, new: Bytes, wins: NDArray[np.bool_], before: Singles) -> None:
        size = TEXELS, TEXELS
        share = np.asarray(cv2.resize(wins.astype(np.float32), size), np.float32)
        weight = np.where((pixels[..., 3] == 0) & (share > 0), np.float32(1), share)
        pixels[:] = cv2.blendLinear(
            cv2.cvtColor(new, cv2.COLOR_BGR2BGRA), pixels, weight, 1 - weight
        )
        is_seen = cv2.resize((wins | (before > 0)).astype(np.float32), size) > 0.4
        pixels[..., 3] = 255 * is_seen

    def _disown(self, owners: NDArray[np.int32]) -> list[int]:
        numbers, counts = np.unique(owners[owners != NOBODY], return_counts=True)
        self.shares.subtract(dict(zip(numbers.tolist(), counts.tolist(), strict=True)))
        return list(numbers.tolist())
