"""Meshes and textures, laid out as the rasteriser wants them."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from veto_common.geometry import Floats
from veto_mapping.level.gltf import Material, Part, Texture
from veto_sim.cameras.raster import LEVELS, Integers, Singles

GAMMA = 2.2
"""Colours multiply alike in either space, so all is kept as the camera delivers it."""
AMBIENT, KEY = 0.86, 0.26
KEY_FROM = np.array([-0.54, -0.3, 0.79])
WHITE = Texture(np.full((1, 1), 255, np.uint8))


@dataclass(frozen=True, eq=False)
class Surfaces:
    corners: Floats
    """(N, 3, 3), in the map."""
    looks: Singles
    materials: Integers
    sheets: Integers
    texels: NDArray[np.int64]


def pack(parts: Sequence[Part]) -> Surfaces:
    """The triangles keep their order."""
    shelf = _Shelf()
    materials = [
        np.tile(shelf.add(part.material), (len(part.vertices.triangles), 1)) for part in parts
    ]
    return Surfaces(
        np.vstack([part.vertices.positions[part.vertices.triangles] for part in parts]),
        np.vstack([_looks(part)[part.vertices.triangles] for part in parts]),
        np.vstack(materials).astype(np.int32),
        np.array(shelf.sheets, np.int32),
        np.concatenate(shelf.texels),
    )


def _looks(part: Part) -> Singles:
    vertices, material = part.vertices, part.material
    light = AMBIENT + KEY * (vertices.normals @ KEY_FROM).clip(0)[:, None]
    colours = vertices.colours * material.brightness * light + (material.glow or 0.0)
    on_light_map = np.zeros_like(vertices.uv)
    if material.light_map:
        on_light_map = material.light_map.project(vertices.positions, vertices.normals)
    columns = colours[:, ::-1] ** (1 / GAMMA), vertices.uv, on_light_map
    return np.hstack(columns).astype(np.float32)


class _Shelf:
    """Every texture in every size, end to end."""

    def __init__(self) -> None:
        self.sheets: list[list[tuple[int, ...]]] = []
        self.texels: list[NDArray[np.int64]] = []
        self._numbers: dict[Texture, int] = {}
        self._count = 0

    def add(self, material: Material) -> tuple[int, int]:
        light = material.light_map.texture if material.light_map else WHITE
        return self._number(material.texture or WHITE, 1.0), self._number(light, 1 / GAMMA)

    def _number(self, texture: Texture, power: float) -> int:
        if texture not in self._numbers:
            self._numbers[texture] = len(self.sheets)
            pixels = (
                (255 * (np.arange(256) / 255) ** power).round().astype(np.uint8)[texture.pixels]
            )
            rgb = np.ascontiguousarray(
                np.atleast_3d(pixels).repeat(3 if pixels.ndim == 2 else 1, 2)
            )
            self.sheets.append(self._halvings(rgb, texture.repeats))
        return self._numbers[texture]

    def _halvings(
        self, rgb: NDArray[np.uint8], repeats: tuple[bool, bool]
    ) -> list[tuple[int, ...]]:
        width, height = (
            1 << (side - 1).bit_length() if wraps else side
            for side, wraps in zip(rgb.shape[1::-1], repeats, strict=True)
        )
        sheets: list[tuple[int, ...]] = []
        for _ in range(LEVELS):
            rgb = np.asarray(cv2.resize(rgb, (width, height), interpolation=cv2.INTER_AREA))
            self.texels.append(rgb.reshape(-1, 3) @ np.array([1 << 32, 1 << 16, 1]))
            sheets.append((self._count, width, height, *repeats))
            self._count += width * height
            width, height = max(1, width // 2), max(1, height // 2)
        return sheets
