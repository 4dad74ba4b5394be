"""Fuses frames into blocks of voxels, within a fixed amount of memory, and meshes what changed."""

import itertools
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from veto_common.geometry import Floats
from veto_common.surface_blocks import Block
from veto_perception.backend import Backend, Keys, Singles, Words
from veto_perception.camera import Frame, FrameError
from veto_perception.constants import (
    ALLOCATION_STEP,
    KEY_BIAS,
    KEY_BITS,
    MAX_QUADS,
    MAX_VERTICES,
    SIDE,
    STEPS_A_VOXEL,
    TILE,
    VOXELS,
)

# The mesh of one block, and joining many into one.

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


BLOCK_BYTES = 8 * VOXELS + 160
BAND_VOXELS = 4
FREED_SHARE = 0.125
BATCH = 256
ORIGIN_BLOCKS = 4096
"""Far from the map's origin, as in UTM, 32-bit places must be relative to something near."""
SHIFTS = np.array([2 * KEY_BITS, KEY_BITS, 0])
NEIGHBOURS = (np.array(list(itertools.product((-1, 0, 1), repeat=3))) << SHIFTS).sum(axis=1)


class Memory(NamedTuple):
    """In frames. The less weight a voxel can gather, the sooner it follows a change."""

    most_weight: int
    most_free_weight: int
    """Of one that was free and is now seen to be taken."""
    least_weight: int
    """To be meshed."""


LASTING, LIVELY = Memory(255, 255, 3), Memory(8, 0, 2)


class Voxels(NamedTuple):
    """A copy of some blocks."""

    blocks: Keys
    """Rows of x, y and z."""
    distances: Singles
    paints: Words

    @classmethod
    def none(cls) -> "Voxels":
        empty = np.empty((0, VOXELS), np.float32)
        return cls(np.empty((0, 3), np.int64), empty, empty.astype(np.uint32))


class Volume:
    def __init__(
        self, backend: Backend, voxel: float, most_bytes: int, memory: Memory = LASTING
    ) -> None:
        self.voxel = float(voxel)
        self.capacity = max(most_bytes // BLOCK_BYTES, 64)
        self._backend, self._memory = backend, memory
        self._distances = backend.zeros((self.capacity, VOXELS), np.float32)
        self._paints = backend.zeros((self.capacity, VOXELS), np.uint32)
        self._keys = backend.zeros((self.capacity,), np.int64)
        self._changes = backend.zeros((self.capacity,), np.float32)
        self._seen = backend.zeros((self.capacity,), np.int32)
        self._table = backend.zeros((4 << self.capacity.bit_length(), 2), np.int64)
        self._spare = backend.upload(np.arange(self.capacity, dtype=np.int32))
        self._taken = backend.zeros((1,), np.int32)
        self._origin = np.zeros(3, np.int64)
        self._frames = self._in_use = self.blocks = 0
        """No slot from `_in_use` on has ever been taken."""

    @property
    def is_nearly_full(self) -> bool:
        return self.blocks > (1 - FREED_SHARE / 2) * self.capacity

    def fuse(
        self, frame: Frame, pose: Floats, far: float, gain: int = 1, forgets: bool = False
    ) -> None:
        """`pose` is the camera's. Depth beyond `far` only clears what lies before it."""
        backend = self._backend
        band = BAND_VOXELS * self.voxel
        block = SIDE * self.voxel
        if not (np.abs(pose) < 1e8).all():
            raise FrameError("the camera's pose is not a number.")
        if not self._frames:
            self._origin = np.round(pose[:3, 3] / block / ORIGIN_BLOCKS).astype(int) * ORIGIN_BLOCKS
        to_blocks = np.diag([1 / block] * 3 + [1]) @ pose
        to_blocks[:3, 3] -= self._origin
        if np.abs(to_blocks[:3, 3]).max() > KEY_BIAS / 16:
            raise FrameError(
                f"the camera is over {KEY_BIAS / 16 * block:,.0f} m from where it began."
            )
        self._frames += 1
        depth = frame.depth
        (height, width) = frame.depth.shape
        far = float(far)
        farthest = backend.zeros((-(-height // TILE), -(-width // TILE)), np.float32)
        backend.run("find_farthest", len(farthest), depth, farthest)
        tables = self._table, self._keys, self._spare, self._taken
        backend.run(
            "allocate",
            -(-height // ALLOCATION_STEP),
            depth,
            frame.camera.view(to_blocks),
            band,
            far,
            *tables,
        )
        self.blocks = min(
            self.capacity - len(self._spare) + int(backend.download(self._taken)[0]), self.capacity
        )
        self._in_use = max(self._in_use, self.blocks)
        view = frame.camera.view(np.linalg.inv(to_blocks) @ np.diag([1 / SIDE] * 3 + [1]))
        weights = gain, *self._memory[:2], int(forgets), self._frames
        voxels = self._keys, self._distances, self._paints, self._changes, self._seen
        backend.run(
            "integrate",
            self._in_use,
            depth,
            frame.colour,
            farthest,
            view,
            self.voxel,
            band,
            far,
            *weights,
            *voxels,
        )

    def changed(self, least: float = 0.0) -> Iterator[tuple[Block, Patch]]:
        """Meshes the blocks that have changed by more than `least`, and their neighbours."""
        keys = self._backend.download(self._keys[: self._in_use])
        is_changed = self._changes[: self._in_use] > least
        near = keys[self._backend.download(is_changed), None] + NEIGHBOURS
        self._changes[: self._in_use][is_changed] = 0
        return self._meshes(keys[np.isin(keys, near) & (keys > 0)])

    def make_room(self, share: float = FREED_SHARE) -> list[Block]:
        """Frees that share of all blocks: those whose surface was seen longest ago."""
        backend = self._backend
        keys = backend.download(self._keys).copy()
        seen = backend.download(self._seen)
        used = np.flatnonzero(keys)
        slots = used[np.lexsort((keys[used], seen[used]))][: round(share * self.capacity)]
        freed, keys[slots], on_device = self._blocks_of(keys[slots]), 0, backend.upload(slots)
        for array in (self._keys, self._paints, self._distances, self._changes, self._seen):
            array[on_device] = 0
        self._spare = backend.upload(np.flatnonzero(keys == 0).astype(np.int32))
        self._table[:], self._taken[:], self.blocks = 0, 0, len(used) - len(slots)
        backend.run("rebuild_table", self._in_use, self._keys, self._table)
        return freed

    def columns(self, wanted: list[tuple[int, int]], side: int) -> Iterator[Voxels]:
        """Each is upright, and `side` blocks wide."""
        backend = self._backend
        keys = backend.download(self._keys[: self._in_use])
        places = self._places_of(keys)
        across, along = (places[:, :2] // side).T
        for x, y in wanted:
            slots = np.flatnonzero((across == x) & (along == y) & (keys > 0))
            on_device = backend.upload(slots)
            voxels = (backend.download(each[on_device]) for each in (self._distances, self._paints))
            yield Voxels(places[slots], *voxels)

    def restore(self, voxels: Voxels) -> None:
        """Into a volume that is empty, and has room."""
        if not len(voxels.blocks):
            return
        if not self._frames:
            middle = np.median(voxels.blocks, axis=0)
            self._origin = np.round(middle / ORIGIN_BLOCKS).astype(int) * ORIGIN_BLOCKS
            self._frames = 1
        places = voxels.blocks - self._origin
        is_near = np.abs(places).max(axis=1) < KEY_BIAS // 2
        keys, rows = np.unique((places[is_near] + KEY_BIAS << SHIFTS).sum(axis=1), True)
        count, upload = len(keys), self._backend.upload
        self._keys[:count] = upload(keys)
        self._distances[:count] = upload(voxels.distances[is_near][rows])
        self._paints[:count] = upload(voxels.paints[is_near][rows])
        self._changes[:count], self._seen[:count] = 1, 1
        self._spare = upload(np.arange(count, self.capacity, dtype=np.int32))
        self.blocks, self._in_use = count, max(self._in_use, count)
        self._backend.run("rebuild_table", self._in_use, self._keys, self._table)

    def _places_of(self, keys: Keys) -> Keys:
        return np.asarray((keys[:, None] >> SHIFTS & 2 * KEY_BIAS - 1) - KEY_BIAS + self._origin)

    def _blocks_of(self, keys: Keys) -> list[Block]:
        return [(x, y, z) for x, y, z in self._places_of(keys).tolist()]

    def _meshes(self, keys: Keys) -> Iterator[tuple[Block, Patch]]:
        backend = self._backend
        most = min(BATCH, len(keys))
        vertices = backend.zeros((most, MAX_VERTICES, 6), np.uint8)
        quads = backend.zeros((most, MAX_QUADS, 4), np.uint16)
        counts = backend.zeros((most, 2), np.int32)
        for first in range(0, len(keys), BATCH):
            wanted = keys[first : first + BATCH]
            voxels = (self._table, self._distances, self._paints)
            backend.run(
                "mesh",
                len(wanted),
                backend.upload(wanted),
                self._memory.least_weight,
                *voxels,
                vertices,
                quads,
                counts,
            )
            sizes = backend.download(counts)[: len(wanted)]
            points = backend.download(vertices[:, : sizes[:, 0].max()])
            faces = backend.download(quads[:, : sizes[:, 1].max()])
            for at, (block, (count, sides)) in enumerate(
                zip(self._blocks_of(wanted), sizes.tolist(), strict=True)
            ):
                yield (
                    block,
                    Patch(points[at, : count * bool(sides)].tobytes(), faces[at, :sides].tobytes()),
                )
