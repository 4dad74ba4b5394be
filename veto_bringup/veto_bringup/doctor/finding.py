"""One thing that the doctor has found, and what to do about it."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Finding:
    code: str
    subject: str
    """A robot, a node or a topic."""
    what: str
    fix: str
    problem: bool = True
    """False for a note: the lab works, but this is worth knowing."""
