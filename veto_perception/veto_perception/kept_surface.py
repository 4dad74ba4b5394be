"""The cameras' voxels on the disk, in a file for each upright column of blocks."""

import io
import itertools
import zipfile
import zlib
from collections.abc import Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

import numpy as np

from veto_common.errors import InputError
from veto_common.files import MEGABYTE, read_bytes, write_atomic
from veto_common.surface_blocks import Block
from veto_perception.constants import VOXELS
from veto_perception.kept import make_folder
from veto_perception.volume import Volume, Voxels

VERSION = 1
COLUMN_BLOCKS = 8
LARGEST_BYTES = 200 * MEGABYTE

Column = tuple[int, int]


class KeptSurface:
    def __init__(self, folder: Path, voxel: float) -> None:
        """Each size of voxel has a folder of its own, so that trying another loses nothing."""
        self.problem = ""
        self._folder = folder / f"surface-{voxel * 1000:g}mm"
        self._changed: set[Column] = set()
        self._unread: set[Path] = set()
        self._writer = ThreadPoolExecutor(1)
        self._writing: Future[set[Column]] | None = None

    def load(self, most_blocks: int) -> Voxels:
        """The newest columns, as far as there is room."""
        found = [Voxels.none()]
        files = sorted(self._folder.glob("*.npz"), key=lambda file: -file.lstat().st_mtime)
        for file in files:
            try:
                voxels = _read(file)
                if (most_blocks := most_blocks - len(voxels.blocks)) < 0:
                    raise InputError(file, "reconstruction.memory has no room for it.")
                found.append(voxels)
            except InputError as error:
                self.problem = f"Some of the kept surface is missing: {error}"
                self._unread.add(file)
        return Voxels(*map(np.concatenate, zip(*found, strict=True)))

    def note(self, blocks: Iterable[Block]) -> None:
        """Their meshes have changed, which the voxels of the blocks beside them share in."""
        sides = list(itertools.product((-1, 1), repeat=2))
        self._changed.update(
            ((x + dx) // COLUMN_BLOCKS, (y + dy) // COLUMN_BLOCKS)
            for x, y, _ in blocks
            for dx, dy in sides
        )

    def save(self, volume: Volume) -> None:
        """Begins to write what has changed, unless the last of that is still under way."""
        if self._writing and not self._writing.done():
            return
        columns = self._changed | (self._writing.result() if self._writing else set())
        self._changed, self._writing = set(), None
        if columns:
            copies = dict(zip(columns, volume.columns(list(columns), COLUMN_BLOCKS), strict=True))
            self._writing = self._writer.submit(self._write, copies)

    def close(self, volume: Volume) -> None:
        if self._writing:
            self._writing.result()
        self.save(volume)
        self._writer.shutdown()

    def _write(self, copies: dict[Column, Voxels]) -> set[Column]:
        """Returns those to try again."""
        try:
            make_folder(self._folder)
            for (x, y), voxels in copies.items():
                file = self._folder / f"{x}_{y}.npz"
                if file in self._unread:
                    file.replace(file.with_suffix(".unread"))
                    self._unread.remove(file)
                if len(voxels.blocks):
                    write_atomic(file, _packed(voxels))
                else:
                    file.unlink(missing_ok=True)
        except (InputError, OSError) as error:
            self.problem = f"The surface is not being kept: {error}"
            return set(copies)
        self.problem = self.problem if self._unread else ""
        return set()


def _packed(voxels: Voxels) -> bytes:
    blocks, distances, paints = voxels
    data = io.BytesIO()
    np.savez_compressed(
        data, version=VERSION, blocks=blocks, distances=distances.astype("<f2"), paints=paints
    )
    return data.getvalue()


def _read(file: Path) -> Voxels:
    data = io.BytesIO(read_bytes(file, LARGEST_BYTES))
    try:
        if sum(each.file_size for each in zipfile.ZipFile(data).infolist()) > LARGEST_BYTES:
            raise InputError(file, f"it unpacks to over {LARGEST_BYTES // MEGABYTE} MB.")
        data.seek(0)
        arrays = np.load(data)
        if (version := int(arrays["version"])) > VERSION:
            raise InputError(file, f"it has version {version}, and VETO reads {VERSION}.")
        blocks = arrays["blocks"].astype(np.int64).reshape(-1, 3)
        distances = arrays["distances"].astype(np.float32).reshape(len(blocks), VOXELS)
        paints = arrays["paints"].astype(np.uint32).reshape(len(blocks), VOXELS)
        if not (np.abs(distances) <= 1).all() or np.ptp(blocks, axis=0).max() > 2**16:
            raise ValueError
    except (
        zipfile.BadZipFile,
        zlib.error,
        KeyError,
        ValueError,
        TypeError,
        EOFError,
        OSError,
        NotImplementedError,
        RuntimeError,
        MemoryError,
    ):
        raise InputError(file, "it is damaged.") from None
    return Voxels(blocks, distances, paints)
