"""How the simulator's posters come out in the level, after one pass of a robot."""

from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from veto_common.geometry import Floats
from veto_mapping.level.generate import generate_level
from veto_mapping.maps.building import BuildingMap
from veto_perception.photos.export import painted
from veto_perception.photos.painter import Painter
from veto_perception.photos.patches import TEXELS
from veto_sim.cameras.moment import Poster
from veto_sim.cameras.posters import BOTTOM_M, TOP_M, WIDTH_M, artwork, foot_of

PIXEL_M, MARGIN_M = 0.01, 0.2
WORDS = np.s_[22:92, 8:92]
"""The part of a poster that is paper, in hundredths."""


class Outcome(NamedTuple):
    off_by: float
    """In metres, along the wall and up it."""
    likeness: float
    """The correlation of its words with those that were printed, at a centimetre a pixel."""
    picture: NDArray[np.uint8]


def outcomes(folder: Path, building: BuildingMap, posters: list[Poster]) -> list[Outcome]:
    level = generate_level(building)
    painter = painted(folder, level, building.grid).painter
    return [_judged(_wall_at(painter, foot_of(each, level.wall_shapes)), each) for each in posters]


def _wall_at(painter: Painter, foot: Floats) -> NDArray[np.uint8]:
    """The pictures around a poster's true place, seen from straight ahead."""
    along = (foot[1] - foot[0]) / WIDTH_M
    side = round((WIDTH_M + 2 * MARGIN_M) / PIXEL_M)
    sums = np.zeros((side, side, 4))
    for patch in [each for each in painter.canvases if not each.is_floor]:
        across, down, normals = patch.lattice(TEXELS)
        ahead, aside = ((across[:, :2] - foot[0]) @ way for way in (along[::-1] * (1, -1), along))
        is_there = (np.abs(ahead) < 0.1) & (normals[:, :2] @ (along[1], -along[0]) > 0.9)
        columns, rows = np.meshgrid(aside + MARGIN_M, TOP_M + MARGIN_M - down[:, 2])
        columns, rows = (np.floor(each / PIXEL_M).astype(int) for each in (columns, rows))
        is_used = is_there & (np.minimum(columns, rows) >= 0) & (np.maximum(columns, rows) < side)
        if is_used.any():
            pixels = painter.pixels_of(patch)
            is_used &= pixels[..., 3] > 0
            np.add.at(sums, (rows[is_used], columns[is_used]), pixels[is_used])
    return np.asarray(sums[..., :3] * 255 / np.maximum(sums[..., 3:], 1), np.uint8)


def _judged(picture: NDArray[np.uint8], poster: Poster) -> Outcome:
    size = round(WIDTH_M / PIXEL_M), round((TOP_M - BOTTOM_M) / PIXEL_M)
    printed = cv2.resize(artwork(poster.text)[..., ::-1], size, interpolation=cv2.INTER_AREA)
    words, seen = (cv2.cvtColor(each, cv2.COLOR_BGR2GRAY) for each in (printed[WORDS], picture))
    _, likeness, _, corner = cv2.minMaxLoc(cv2.matchTemplate(seen, words, cv2.TM_CCOEFF_NORMED))
    wanted = np.array([WORDS[1].start, WORDS[0].start]) + MARGIN_M / PIXEL_M
    return Outcome(float(np.hypot(*(corner - wanted))) * PIXEL_M, likeness, picture)
