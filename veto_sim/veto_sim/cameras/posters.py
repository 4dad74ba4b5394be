"""Posters that are on no map, so that only a camera can tell of them."""

import textwrap
import zlib
from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import NDArray
from shapely import Polygon

from veto_common.geometry import Floats
from veto_mapping.level.gltf import Material, Part, Texture
from veto_mapping.level.mesh import Mesh, edges_of, upright
from veto_sim.cameras.moment import Poster

WIDTH_M, BOTTOM_M, TOP_M = 1.0, 0.9, 1.9
OFF_WALL_M = 0.003
SIDE = 512
LETTERS_A_LINE = 8
INKS = ((200, 40, 45), (20, 110, 190), (20, 135, 85), (225, 120, 10), (115, 60, 170))
PAPER, BLACK = (250, 248, 240), (20, 22, 28)
FONT, STROKE = cv2.FONT_HERSHEY_DUPLEX, 8


def poster_parts(posters: Sequence[Poster], walls: list[Polygon]) -> list[Part]:
    parts = []
    for poster in posters if walls else ():
        mesh = Mesh()
        faces = upright(foot_of(poster, walls)[None], BOTTOM_M, TOP_M)
        mesh.add(faces, uv=[(0, 1), (1, 1), (1, 0), (0, 0)])
        material = Material("poster", Texture(artwork(poster.text), (False, False)))
        parts.append(Part("poster", material, mesh.vertices()))
    return parts


def foot_of(poster: Poster, walls: list[Polygon]) -> Floats:
    """Its left and its right end, on the face of the wall that is nearest to its place."""
    edges, _ = edges_of(walls)
    starts, steps = edges[:, 0], edges[:, 1] - edges[:, 0]
    shares = (((poster.x, poster.y) - starts) * steps).sum(axis=1) / (steps**2).sum(axis=1)
    feet = starts + shares.clip(0, 1)[:, None] * steps
    nearest = np.hypot(*(feet - (poster.x, poster.y)).T).argmin()
    along = steps[nearest] / np.hypot(*steps[nearest])
    middle = feet[nearest] + along[::-1] * (1, -1) * OFF_WALL_M
    return np.asarray(middle + np.outer((-0.5, 0.5), along) * WIDTH_M)


def artwork(text: str) -> NDArray[np.uint8]:
    """RGB: the words on paper, in a coloured frame."""
    ink = INKS[zlib.crc32(text.encode()) % len(INKS)]
    sheet = np.full((SIDE, SIDE, 3), ink, np.uint8)
    sheet[96:-32, 32:-32] = PAPER
    for column in range(96, SIDE - 64, 80):
        cv2.circle(sheet, (column, 50), 20, PAPER, cv2.FILLED, cv2.LINE_AA)
    lines = textwrap.wrap(text, LETTERS_A_LINE) or [""]
    widest = max(cv2.getTextSize(line, FONT, 1.0, 1)[0][0] for line in lines)
    scale = min(390 / max(widest, 1), 9 / len(lines), 4.5)
    for number, line in enumerate(lines):
        (width, height), _ = cv2.getTextSize(line, FONT, scale, STROKE)
        middle = 288 + (number - (len(lines) - 1) / 2) * 36 * scale
        corner = (SIDE - width) // 2, round(middle + height / 2.5)
        cv2.putText(sheet, line, corner, FONT, scale, BLACK, STROKE, cv2.LINE_AA)
    return sheet
