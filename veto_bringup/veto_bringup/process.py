"""One process of a lab."""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Process:
    package: str
    executable: str
    namespace: str = "/veto"
    parameters: Mapping[str, object] = field(default_factory=dict)
    arguments: tuple[str, ...] = ()
    is_node: bool = True
    """A node runs as long as the lab does, and is restarted if it dies. Anything else runs once."""
    remappings: Mapping[str, str] = field(default_factory=dict)

    @property
    def label(self) -> str:
        if self.namespace == "/veto":
            return self.executable
        return self.namespace.strip("/") + "_agent" * (self.executable == "agent")
