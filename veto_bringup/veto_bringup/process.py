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
    remappings: Mapping[str, str] = field(default_factory=dict)
    is_daemon: bool = False
    """It is no node, but runs as long as the lab does."""
    environment: Mapping[str, str] = field(default_factory=dict)
    """Beside the plan's."""

    @property
    def is_kept_running(self) -> bool:
        """Restarted if it dies. Anything else runs once."""
        return self.is_node or self.is_daemon

    @property
    def node_name(self) -> str:
        return f"{self.namespace}/{self.remappings.get('__node', self.executable)}"

    @property
    def label(self) -> str:
        if self.namespace == "/veto":
            return self.executable
        return self.namespace.strip("/") + "_agent" * (self.executable == "agent")
