"""Makes a command of loosely typed parameters, and says what is wrong with them."""

import dataclasses
import functools
import math
from collections.abc import Mapping
from types import NoneType, UnionType
from typing import Any, Literal, TypeVar, Union, cast, get_args, get_origin, get_type_hints

from veto_common.config import NUMBER
from veto_sim.roomsworld.link.inputs import Word

LARGEST_NUMBER = 2**31 - 1
LONGEST_WORD = 1000
MAX_WORDS = 200

Record = TypeVar("Record")


class ParameterError(Exception):
    pass


def typed_word(text: str) -> Word:
    if not NUMBER.fullmatch(text) or not math.isfinite(number := float(text)):
        return text
    return int(text) if text.lstrip("+-").isdigit() and abs(number) < 2**62 else number


def build(kind: type[Record], given: Mapping[str, object]) -> Record:
    """`given` has the names of the fields. Any others are ignored."""
    values = {}
    for name, choices, is_required in _fields(cast(Any, kind)):
        label = name.replace("_", "-")
        if (value := given.get(name)) is not None:
            values[name] = _convert(value, choices, label)
        elif is_required:
            raise ParameterError(f"No {label} on command")
    return kind(**values)


@functools.cache
def _fields(kind: Any) -> list[tuple[str, tuple[Any, ...], bool]]:
    def choices(hint: Any) -> tuple[Any, ...]:
        parts = get_args(hint) if get_origin(hint) in (Union, UnionType) else (hint,)
        return tuple(part for part in parts if part is not NoneType)

    hints = get_type_hints(kind)
    return [
        (field.name, choices(hints[field.name]), field.default is dataclasses.MISSING)
        for field in dataclasses.fields(kind)
    ]


def _convert(value: object, choices: tuple[Any, ...], label: str) -> object:
    kind = choices[0]
    if len(choices) > 1:
        return _word(value, label)
    if kind in (int, float):
        number = typed_word(value) if isinstance(value, str) else value
        is_number = isinstance(number, int | float) and abs(number) <= LARGEST_NUMBER
        if is_number and kind(number) == number:
            return kind(number)
    elif kind is str:
        return str(_word(value, label))
    elif get_origin(kind) is Literal:
        if (text := str(value).lower().replace("-", "_")) in get_args(kind):
            return text
        raise ParameterError(f"{label} must be {' or '.join(get_args(kind))}")
    elif get_origin(kind) is tuple:
        if isinstance(value, tuple | list) and 0 < len(value) <= MAX_WORDS:
            return tuple(_word(word, "word") for word in value)
    elif isinstance(value, Mapping | kind):
        return build(kind, value if isinstance(value, Mapping) else vars(value))
    raise ParameterError(f"Unable to parse {label}")


def _word(value: object, label: str) -> Word:
    if isinstance(value, int | float | str) and len(str(value)) <= LONGEST_WORD and value == value:
        return value
    raise ParameterError(f"Unable to parse {label}")
