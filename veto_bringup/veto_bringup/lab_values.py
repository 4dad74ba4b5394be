"""What all sections of a lab file share."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

from veto_common.config import Value
from veto_common.errors import InputError, VetoError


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
