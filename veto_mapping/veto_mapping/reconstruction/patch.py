"""The mesh of one block, and joining many into one."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from veto_common.geometry import Floats
from veto_mapping.reconstruction.constants import SIDE, STEPS_A_VOXEL

Block = tuple[int, int, int]
UNNOTICED = 6
"""In steps of a vertex's place, and of its colour."""


class Patch(NamedTuple):
    vertices: bytes = b""
    """Six bytes each: x, y and z in steps from the voxel before the block; red, green and blue."""
    quads: bytes = b""
    """Four 16-bit indexes each."""

    def looks_like(self, other: "Patch") -> bool:
        """Noise moves every vertex a little with every frame."""
        if self.quads != other.quads or len(self.vertices) != len(other.vertices):
            return False
        ours, theirs = (
            np.frombuffer(each.vertices, np.uint8).astype(int) for each in (self, other)
        )
        return bool((np.abs(ours - theirs) <= UNNOTICED).all())


class Surface(NamedTuple):
    points: Floats
    colours: NDArray[np.uint8]
    triangles: NDArray[np.int64]


def steps_of(patches: Mapping[Block, Patch]) -> tuple[NDArray[np.int64], NDArray[np.uint8]]:
    """All their vertices: in steps from the origin, and their colours."""
    rows = np.frombuffer(b"".join(patch.vertices for patch in patches.values()), np.uint8).reshape(
        -1, 6
    )
    corners = (np.array(list(patches), np.int64).reshape(-1, 3) * SIDE - 1) * STEPS_A_VOXEL
    counts = [len(patch.vertices) // 6 for patch in patches.values()]
    return np.repeat(corners, counts, axis=0) + rows[:, :3], rows[:, 3:]


def joined(patches: Mapping[Block, Patch], voxel: float) -> Surface:
    """Neighbours repeat the vertices between them, which here become one."""
    steps, colours = steps_of(patches)
    sizes = np.array(
        [(len(vertices) // 6, len(quads) // 8) for vertices, quads in patches.values()], np.int64
    ).reshape(-1, 2)
    quads = np.frombuffer(b"".join(patch.quads for patch in patches.values()), np.uint16).reshape(
        -1, 4
    )
    corners = quads + np.repeat(np.cumsum(sizes[:, 0]) - sizes[:, 0], sizes[:, 1])[:, None]
    used = np.unique(corners)
    used = used[np.lexsort(steps[used].T)]
    is_new = np.diff(steps[used], axis=0, prepend=steps[used[:1]] - 1).any(axis=1)
    numbers = np.zeros(len(steps), np.int64)
    numbers[used] = np.cumsum(is_new) - 1
    triangles = numbers[corners][:, (0, 1, 2, 0, 2, 3)].reshape(-1, 3)
    triangles = triangles[(triangles != np.roll(triangles, 1, axis=1)).all(axis=1)]
    return Surface(
        steps[used[is_new]].astype(float) * (voxel / STEPS_A_VOXEL),
        colours[used[is_new]],
        triangles,
    )
