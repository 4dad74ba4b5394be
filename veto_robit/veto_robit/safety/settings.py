"""The gate's settings. The lab file and the node's parameters are both made from this list."""

from dataclasses import dataclass, field, fields
from typing import Any

from veto_common.errors import VetoError


def _setting(default: float, low: float, high: float, description: str) -> Any:
    return field(default=default, metadata={"range": (low, high), "description": description})


@dataclass(frozen=True)
class SafetySettings:
    command_timeout: float = _setting(
        0.3, 0.05, 5, "The robot stops after this long without a command, s"
    )
    max_command_age: float = _setting(
        0.75, 0.15, 10, "A command is dropped when the state it answers is older than this, s"
    )

    def __post_init__(self) -> None:
        for setting in fields(self):
            low, high = setting.metadata["range"]
            if not low <= getattr(self, setting.name) <= high:
                raise VetoError(f"{setting.name} must be from {low:g} to {high:g}.")
