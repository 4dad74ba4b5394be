"""Errors that are the user's to fix. They are shown as one sentence, without a traceback."""

import difflib
from collections.abc import Iterable
from pathlib import Path

BAD_INPUT_EXIT = 2
"""A node's exit status when starting it again would not help."""
LONGEST_LIST = 12


class VetoError(Exception):
    """Something the user can put right; the message says what."""


class InputError(VetoError):
    """A file cannot be used. Reads as `file:line: cause`."""

    def __init__(self, path: Path | str, cause: str, line: int | None = None) -> None:
        super().__init__(f"{path}:{line}: {cause}" if line else f"{path}: {cause}")
        self.path = Path(path)
        self.cause = cause
        self.line = line


def suggest(word: str, known: Iterable[str]) -> str:
    """The end of a sentence that names the likeliest of `known`, or lists them."""
    names = {name.lower(): name for name in known}
    close = difflib.get_close_matches(word.lower(), names, n=1)
    if close:
        return f"did you mean '{names[close[0]]}'?"
    if not names:
        return "there are none."
    more = ", ..." if len(names) > LONGEST_LIST else "."
    return f"choose from {', '.join(sorted(names.values())[:LONGEST_LIST])}{more}"
