"""The syntax of ARIA's .p files: `Key values` lines under `Section name` lines."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from veto_common.config import FLAGS, NUMBER
from veto_common.errors import InputError
from veto_common.files import MEGABYTE, read_text

MAX_BYTES = 1 * MEGABYTE
Choice = TypeVar("Choice")
_COMMENT = re.compile(r"[;#].*")
_LINE = re.compile(r"([^\s=:]*)[\s=:]*(.*)")


@dataclass(frozen=True)
class Entry:
    file: Path
    line: int
    section: str
    """In lower case. Keys recur across sections, as for a second laser."""
    key: str
    text: str

    def error(self, cause: str) -> InputError:
        return InputError(self.file, cause, self.line)

    def number(self, low: float, high: float) -> float:
        if not NUMBER.fullmatch(self.text):
            hint = "; write decimals with a point" if re.fullmatch(r"-?\d+,\d+", self.text) else ""
            raise self.error(f"{self.key} must be a number, not '{self.text[:40]}'{hint}.")
        if not low <= float(self.text) <= high:
            raise self.error(f"{self.key} must be from {low:g} to {high:g}, not {self.text[:40]}.")
        return float(self.text)

    def flag(self) -> bool:
        if self.text.lower() not in FLAGS:
            raise self.error(f"{self.key} must be true or false, not '{self.text[:40]}'.")
        return FLAGS[self.text.lower()]


@dataclass(frozen=True)
class Keys:
    """Entries by key, in any case. The last one counts, and an empty one gives the default."""

    entries: tuple[Entry, ...] = ()

    def all(self, key: str) -> list[Entry]:
        return [entry for entry in self.entries if entry.key.lower() == key.lower() and entry.text]

    def is_blank(self, key: str) -> bool:
        """Whether the key is written, but without a value."""
        return not self.all(key) and any(each.key.lower() == key.lower() for each in self.entries)

    def text(self, key: str) -> str:
        return found[-1].text if (found := self.all(key)) else ""

    def number(self, key: str, default: float, low: float, high: float) -> float:
        return found[-1].number(low, high) if (found := self.all(key)) else default

    def flag(self, key: str, default: bool) -> bool:
        return found[-1].flag() if (found := self.all(key)) else default

    def choice(self, key: str, choices: Mapping[str, Choice]) -> Choice:
        """The first choice is the default."""
        text = self.text(key).lower() or next(iter(choices))
        if text not in choices:
            raise self.all(key)[-1].error(f"{key} must be one of {', '.join(choices)}.")
        return choices[text]

    def port(self, key: str) -> str:
        """Empty for none. ARIA counts COM ports from 1."""
        text = self.text(key)
        if com := re.fullmatch(r"COM([1-9][0-9]?)", text, re.IGNORECASE):
            return f"/dev/ttyS{int(com[1]) - 1}"
        return "" if text.lower() == "none" else text


def read_entries(path: Path) -> list[Entry]:
    return parse_entries(read_text(path, MAX_BYTES), path)


def parse_entries(text: str, path: Path) -> list[Entry]:
    entries, section = [], ""
    for number, written in enumerate(text.split("\n"), start=1):
        # Splitting also evens out tabs and no-break spaces; joined files have a BOM inside.
        line = " ".join(_COMMENT.sub("", written.replace("\ufeff", "")).split())
        key, value = _LINE.findall(line)[0]
        if key.lower() == "section":
            section = value.lower()
        elif key:
            entries.append(Entry(path, number, section, key, value.strip("\"'")))
    return entries
