"""A config's keys, read one typed value at a time, so that every error names its file and line."""

import math
import os
import re
from collections.abc import Mapping
from pathlib import Path

from veto_common.config import FLAGS, NUMBER
from veto_common.errors import InputError
from veto_common.files import MEGABYTE, in_any_case, read_text
from veto_mapping.maps.roomsworld.grammar import Entry, parse_config

MAX_BYTES = 8 * MEGABYTE
FORMAT_VERSION = 1
VERSION_KEY = "veto.version"
"""The original's files have none, and count as 1."""
_AS_FOLDERS = str.maketrans({"\\": "/", "\n": "/n", "\r": "/r", "\t": "/t"})
"""A Windows path in quotes has been read as if it had escapes."""


class Config:
    """Keys are looked up in any letter case."""

    def __init__(self, path: Path, entries: Mapping[str, Entry]) -> None:
        self.path = path
        self.entries = entries
        self._lower = {key.lower(): entry for key, entry in entries.items()}

    def __contains__(self, key: str) -> bool:
        return key.lower() in self._lower

    def error(self, key: str, cause: str) -> InputError:
        return InputError(self.path, cause, self._lower[key.lower()].line if key in self else None)

    def texts(self, key: str) -> tuple[str, ...]:
        """None at all for a key that is absent."""
        return self._lower[key.lower()].values if key in self else ()

    def text(self, key: str) -> str:
        if len(values := self.texts(key)) != 1:
            cause = f"{key} must have one value." if key in self else f"the config needs {key}."
            raise self.error(key, cause)
        return values[0]

    def flag(self, key: str, default: bool) -> bool:
        if key in self and self.text(key).lower() not in FLAGS:
            raise self.error(key, f"{key} must be true or false, not '{self.text(key)[:40]}'.")
        return FLAGS[self.text(key).lower()] if key in self else default

    def number_in(self, key: str, text: str) -> float:
        if not NUMBER.fullmatch(text.strip()) or not math.isfinite(float(text)):
            raise self.error(key, f"{key} must hold numbers, not '{text[:40]}'.")
        return float(text)

    def numbers(self, key: str, *meanings: str) -> tuple[float, ...]:
        """With `meanings`, one for each."""
        if meanings and len(self.texts(key)) != len(meanings):
            raise self.error(key, f"the config needs {key} = [{', '.join(meanings)}].")
        return tuple(self.number_in(key, text) for text in self.texts(key))

    def integers(self, key: str, *meanings: str) -> tuple[int, ...]:
        numbers = self.numbers(key, *meanings)
        if not all(number.is_integer() and abs(number) < 2**31 for number in numbers):
            raise self.error(key, f"{key} must hold whole numbers, under 2,147,483,648.")
        return tuple(map(int, numbers))

    def block(self, name: str) -> dict[str, tuple[str, ...]]:
        """The keys beneath `name`, without that prefix."""
        size, prefix = len(name) + 1, f"{name.lower()}."
        return {k[size:]: e.values for k, e in self.entries.items() if k[:size].lower() == prefix}

    def find_file(self, written: str) -> Path | None:
        """Beside the config, or else in a folder above it: the original's paths to agents and
        to the configs of a batch start from its program's folder."""
        name = written.translate(_AS_FOLDERS)
        folder = self.path.absolute().parent
        places = (in_any_case(base / name) for base in (folder, *folder.parents[:3]))
        return next(filter(os.path.isfile, places), None)


def read_config(path: Path) -> Config:
    config = Config(path, parse_config(read_text(path, MAX_BYTES), path))
    if VERSION_KEY in config and (found := config.integers(VERSION_KEY, "N")[0]) > FORMAT_VERSION:
        cause = f"this file has version {found}, and VETO reads up to {FORMAT_VERSION}"
        raise config.error(VERSION_KEY, f"{cause}; upgrade VETO.")
    return config


def is_config(path: Path) -> bool:
    """Configs have no suffix of their own."""
    if path.suffix.lower() in (".map", ".yaml", ".yml"):
        return False
    try:
        text = read_text(path, MAX_BYTES)
    except InputError:
        return False
    return bool(re.search(r"(image_path|meters_per_pixel)\s*=", text, re.IGNORECASE))
