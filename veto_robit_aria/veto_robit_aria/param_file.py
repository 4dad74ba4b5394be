"""The syntax of ARIA's .p files: `Key values` lines under `Section name` lines."""

import re
from dataclasses import dataclass
from pathlib import Path

from veto_common.config import FLAGS, NUMBER
from veto_common.errors import InputError
from veto_common.files import MEGABYTE, read_text

MAX_BYTES = 1 * MEGABYTE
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
