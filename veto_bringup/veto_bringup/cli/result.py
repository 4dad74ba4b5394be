"""What a subcommand hands back to be printed."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Result:
    text: str
    json: object = None
    """Printed in place of `text` under --json."""
    status: int = 0
