"""A message type's definition in ros2msg form, made from its class, so no .msg file is needed."""

import functools
import importlib
import re
from typing import Any

IDL_NAMES = {"boolean": "bool", "octet": "byte", "float": "float32", "double": "float64"}
_FIELD = re.compile(
    r"(?P<sequence>sequence<)?(?P<base>[\w/]+)(?:<(?P<length>\d+)>)?"
    r"(?:, (?P<bound>\d+))?>?(?P<array>\[\d+\])?"
)


def type_name(kind: Any) -> str:
    return f"{kind.__module__.partition('.')[0]}/msg/{kind.__name__}"


@functools.cache
def definition(kind: Any) -> str:
    """Its fields, and then those of each type that it uses."""
    used: list[str] = []
    sections = [_fields(kind, used)]
    for name in used:
        package, _, short = name.partition("/")
        part = getattr(importlib.import_module(f"{package}.msg"), short)
        sections.append(f"{'=' * 80}\nMSG: {name}\n{_fields(part, used)}")
    return "".join(sections)


def _fields(kind: Any, used: list[str]) -> str:
    lines = []
    for name, written in kind.get_fields_and_field_types().items():
        field = _FIELD.fullmatch(written)
        assert field, written
        base = IDL_NAMES.get(field["base"], field["base"])
        if "/" in base and base not in used:
            used.append(base)
        length, bound = (f"<={field[part]}" if field[part] else "" for part in ("length", "bound"))
        shape = f"[{bound}]" if field["sequence"] else field["array"] or ""
        lines.append(f"{base}{length}{shape} {name}\n")
    return "".join(lines)
