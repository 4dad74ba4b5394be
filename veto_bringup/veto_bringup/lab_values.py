"""What all sections of a lab file share."""

import contextlib
from collections.abc import Iterator
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

from veto_common.config import Section, Value
from veto_common.errors import InputError, VetoError
from veto_robit.safety.settings import SafetySettings


@contextlib.contextmanager
def blame(value: Value) -> Iterator[None]:
    """Give an error that has no file and line those of `value`."""
    try:
        yield
    except InputError:
        raise
    except VetoError as error:
        raise value.error(str(error)) from None


def existing_file(value: Value) -> Path:
    path = value.path()
    with contextlib.suppress(OSError, ValueError):
        if path.is_file():
            return path.absolute()
    raise value.error(f"{value.name} names {path}, and there is no such file.")


def read_safety(owner: Section, defaults: SafetySettings) -> SafetySettings:
    settings = {setting.name: setting for setting in fields(SafetySettings)}
    section = owner.section("safety", settings)
    changes: dict[str, Any] = {
        name: section[name].number(*setting.metadata["range"])
        if "range" in setting.metadata
        else section[name].flag()
        for name, setting in settings.items()
        if name in section
    }
    return replace(defaults, **changes)
