"""A lab's folder of recorded movements."""

import contextlib
import itertools
import json
import os
import re
import time
from pathlib import Path

from veto_common.errors import InputError
from veto_common.files import MEGABYTE, read_text, write_atomic
from veto_common.movement import SUFFIX, as_lists, movement_bytes, parse_movement, to_json
from veto_common.movement_measures import usual_measures
from veto_teleop_vr.protocol import MAX_MOVEMENT_BYTES

MOST_LISTED = 100
MOST_BYTES = 2000 * MEGABYTE


class MovementShelf:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def names(self) -> list[str]:
        """Newest first."""
        files = self._files()
        return sorted(files, key=lambda name: -files[name].st_mtime_ns)[:MOST_LISTED]

    def keep(self, who: str, upload: bytes) -> str:
        """Returns its name. Raises InputError."""
        movement, files = parse_movement(upload, Path("the movement")), self._files()
        if sum(status.st_size for status in files.values()) > MOST_BYTES:
            raise InputError(
                self.folder, f"it is over {MOST_BYTES // MEGABYTE:,} MB; clear it out."
            )
        label = re.sub(r"\W+", "-", who)[:40].strip("-") or "movement"
        stem = f"{label}-{time.strftime('%Y%m%d-%H%M%S')}"
        names = itertools.chain([stem], (f"{stem}-{n}" for n in itertools.count(2)))
        name = next(name for name in names if name not in files)
        with contextlib.suppress(OSError):
            self.folder.mkdir(parents=True, exist_ok=True)
        write_atomic(self.folder / f"{name}{SUFFIX}", movement_bytes(movement))
        return name

    def measured(self, name: str) -> bytes:
        """The movement as JSON, with its `measures`. Raises InputError."""
        if name not in self._files():
            raise InputError(self.folder, "it has no such movement.")
        path = self.folder / f"{name}{SUFFIX}"
        movement = parse_movement(read_text(path, 2 * MAX_MOVEMENT_BYTES), path)
        measures = [
            {"kind": kind, "name": label, "values": as_lists(values, 3)}
            for kind, label, values in usual_measures(movement)
        ]
        return json.dumps(to_json(movement) | {"measures": measures}).encode()

    def _files(self) -> dict[str, os.stat_result]:
        try:
            paths = (path for path in self.folder.glob(f"*{SUFFIX}") if path.name.isprintable())
            return {path.name.removesuffix(SUFFIX): path.stat() for path in paths if path.is_file()}
        except OSError:
            return {}
