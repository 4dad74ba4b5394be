"""The folder beside a map that keeps what cameras have seen. docs/reference/formats.md lists it."""

from pathlib import Path

from veto_common.errors import InputError

PHOTOS, OBJECTS = "photos", "objects.json"


def make_folder(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(folder, f"cannot be made ({error.strerror}).") from None


def has_photos(folder: Path) -> bool:
    return any((folder / PHOTOS).glob("*.photo"))
