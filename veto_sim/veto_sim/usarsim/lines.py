"""GameBots lines, `WORD {Key value} {Key value}`, and the values in them."""

import math
import re
from typing import NamedTuple

import numpy as np

from veto_common.config import NUMBER
from veto_common.geometry import Pose, wrap_angle
from veto_sim.sensors.base import Datum, Heading, Position

LONGEST_LINE_BYTES = 8192
LARGEST_NUMBER = 1e9
KEYS = frozenset(
    [
        "classname",
        "name",
        "location",
        "rotation",
        "orientation",
        "start",
        "left",
        "right",
        "normalized",
        "light",
        "link",
        "value",
        "order",
        "relative",
        "type",
        "opcode",
        "params",
    ]
)
"""Only these can begin a second pair inside a brace, since a value may have spaces."""
_LINE = re.compile(r"\s*(\w+)\s*((?:\{[^{}]*\}\s*)*)", re.ASCII)


class LineError(Exception):
    """A line cannot be obeyed; the text says why."""


class LineSplitter:
    """A line ends at CR or LF. One that is too long is dropped whole."""

    def __init__(self) -> None:
        self.dropped = 0
        self._rest = b""
        self._is_dropping = False

    def feed(self, data: bytes) -> list[str]:
        *lines, self._rest = re.split(rb"[\r\n]", self._rest + data)
        if lines and self._is_dropping:
            lines[0], self._is_dropping = b"", False
        if len(self._rest) > LONGEST_LINE_BYTES:
            self.dropped += not self._is_dropping
            self._rest, self._is_dropping = b"", True
        self.dropped += sum(len(line) > LONGEST_LINE_BYTES for line in lines)
        kept = (line for line in lines if len(line) <= LONGEST_LINE_BYTES)
        texts = (line.decode("utf-8", "replace").strip("\0\ufeff \t") for line in kept)
        return list(filter(None, texts))


class Line(NamedTuple):
    word: str
    """In upper case."""
    pairs: list[tuple[str, str]]
    """In their order, with the keys in lower case."""

    def has(self, key: str) -> bool:
        return any(own == key for own, _ in self.pairs)

    def text(self, key: str) -> str:
        """Empty for a key that is absent."""
        return next((value for own, value in self.pairs if own == key), "")

    def flag(self, key: str) -> bool:
        return self.text(key).lower() in ("true", "1")

    def numbers(self, key: str, count: int | None = None) -> list[float]:
        return numbers_in(key, self.text(key), count)

    def number(self, key: str) -> float:
        return self.numbers(key, 1)[0]


def parse(text: str) -> Line:
    if not (found := _LINE.fullmatch(text)):
        raise LineError("a line is a word, and then braces of {Key value}.")
    pairs: list[tuple[str, list[str]]] = []
    for words in map(str.split, re.findall(r"\{([^{}]*)\}", found[2])):
        for index, word in enumerate(words):
            if not index or (word.lower() in KEYS and pairs[-1][1] and index < len(words) - 1):
                pairs.append((word.lower(), []))
            else:
                pairs[-1][1].append(word)
    return Line(found[1].upper(), [(key, " ".join(words)) for key, words in pairs])


def numbers_in(key: str, text: str, count: int | None = None) -> list[float]:
    words = text.replace(",", " ").split()
    is_sound = all(NUMBER.fullmatch(word) and abs(float(word)) < LARGEST_NUMBER for word in words)
    if not is_sound or count not in (None, len(words)):
        what = {None: "numbers", 1: "a number"}.get(count, f"{count} numbers")
        raise LineError(f"{key} must be {what}.")
    return list(map(float, words))


def brace(*words: Datum) -> str:
    return "{" + " ".join(map(text_of, words)) + "}"


def text_of(value: Datum) -> str:
    """In USARSim's axes, where y is to the right and z is down."""
    match value:
        case str():
            return re.sub(r"[{}\x00-\x1f]", "_", value)
        case bool() | int():
            return str(value)
        case Pose(x, y, yaw):
            return _decimals(x, -y, wrap_angle(-yaw))
        case Position(x, y, z):
            return _decimals(x, -y, -z)
        case Heading(yaw):
            return _decimals(0.0, 0.0, round(-yaw, 4) % math.tau)
    return _decimals(*np.atleast_1d(value).tolist())


def _decimals(*values: float) -> str:
    return ",".join(f"{value:z.4f}" for value in values)
