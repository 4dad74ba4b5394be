"""The photos that the pictures are made from, each in a file of its own.

Photos are kept and not the pictures, since walls move: a loop closes, or an operator mends the map.
"""

import contextlib
import math
import secrets
from dataclasses import dataclass
from pathlib import Path

import msgspec
import numpy as np

from veto_common.errors import InputError
from veto_common.files import MEGABYTE, read_bytes, write_atomic
from veto_common.geometry import Floats, Pose
from veto_perception.camera import FrameError
from veto_perception.kept import PHOTOS, make_folder
from veto_perception.loop_closures import correction_at, gap_between
from veto_perception.photos.photo import Photo, encoded, jpeg_of, photo_from
from veto_perception.photos.view import without_people

SUFFIX, CORRECTIONS = ".photo", "corrections.json"
LARGEST_BYTES, MAX_PHOTOS = 8 * MEGABYTE, 10_000
MOVED_M = 0.04


@dataclass
class Entry:
    file: Path
    robot: str
    stamp: float
    taken_at: Pose
    """As it was first believed."""
    correction: Pose

    @property
    def place(self) -> Pose:
        return self.correction.compose(self.taken_at)


class Album:
    def __init__(self, folder: Path) -> None:
        """It reads what is there, and writes nothing yet. A bad file is left alone."""
        self.entries: dict[int, Entry] = {}
        """By number, oldest first."""
        self.problems: list[str] = []
        self._folder = folder / PHOTOS
        corrections = self._read_corrections()
        entries = []
        for file in sorted(self._folder.glob(f"*{SUFFIX}"))[-MAX_PHOTOS:]:
            if photo := self._read(file):
                entries.append(_entry(file, photo, Pose(*corrections.get(file.name, ()))))
        self.entries = dict(enumerate(sorted(entries, key=lambda entry: entry.stamp)))
        self.next_number = len(self.entries)

    @property
    def is_full(self) -> bool:
        return len(self.entries) >= MAX_PHOTOS

    def photo(self, number: int) -> Photo | None:
        entry = self.entries.get(number)
        photo = entry and self._read(entry.file)
        return photo.moved(entry.correction) if entry and photo else None

    def add(self, photo: Photo) -> None:
        """As `next_number`. It raises InputError."""
        number, self.next_number = self.next_number, self.next_number + 1
        if (pixels := without_people(photo)) is not None:
            photo = msgspec.structs.replace(photo, jpeg=jpeg_of(pixels))
        make_folder(self._folder)
        file = self._folder / f"{photo.stamp:015.3f}-{secrets.token_hex(3)}{SUFFIX}"
        write_atomic(file, encoded(photo))
        self.entries[number] = _entry(file, photo, Pose())

    def remove(self, number: int) -> None:
        if entry := self.entries.pop(number, None):
            with contextlib.suppress(OSError):
                entry.file.unlink()

    def correct(self, corrections: dict[str, Floats]) -> list[Pose]:
        """Takes the mapper's rows for each robot. Returns the places that photos have left, and
        those that they have moved to. It raises InputError."""
        places = []
        for entry in self.entries.values():
            new = correction_at(corrections.get(entry.robot, np.empty((0, 4))), entry.stamp)
            if new and gap_between(entry.taken_at, new, entry.correction) > MOVED_M:
                places.append(entry.place)
                entry.correction = new
                places.append(entry.place)
        if places:
            by_name = {each.file.name: each.correction for each in self.entries.values()}
            write_atomic(self._folder / CORRECTIONS, msgspec.json.encode(by_name))
        return places

    def _read(self, file: Path) -> Photo | None:
        try:
            return photo_from(read_bytes(file, LARGEST_BYTES))
        except FrameError as error:
            self.problems.append(str(InputError(file, str(error))))
        except InputError as error:
            self.problems.append(str(error))
        return None

    def _read_corrections(self) -> dict[str, tuple[float, float, float]]:
        if (file := self._folder / CORRECTIONS).exists():
            try:
                kind = dict[str, tuple[float, float, float]]
                return msgspec.json.decode(read_bytes(file, LARGEST_BYTES), type=kind)
            except (msgspec.DecodeError, InputError, UnicodeError):
                self.problems.append(f"{file} is damaged, so pictures may be out of place.")
        return {}


def _entry(file: Path, photo: Photo, correction: Pose) -> Entry:
    pose = photo.pose
    place = Pose(float(pose[0, 3]), float(pose[1, 3]), math.atan2(pose[1, 2], pose[0, 2]))
    return Entry(file, photo.robot, photo.stamp, place, correction)
