"""What an agent is."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import NamedTuple

from veto_sim.roomsworld.link.commands import Command, Ticket
from veto_sim.roomsworld.link.inputs import Input
from veto_sim.roomsworld.link.link import Link

PERIOD_S = 0.05
"""Between an agent's turns."""


class Briefing(NamedTuple):
    name: str
    """Its robot's."""
    storage: int
    """The storage room's id, or -1."""
    properties: Mapping[str, tuple[str, ...]] = {}
    """The config's `NAME.properties`."""
    seed: int = 0
    say: Callable[[str], None] = print
    """For whoever runs the world."""


class Output:
    def __init__(self, link: Link) -> None:
        self.link = link
        self.has_halted = False

    def send(self, command: Command) -> Ticket:
        return self.link.send(type(command), vars(command))

    def halt(self) -> None:
        """The agent is done, and its robot stops."""
        self.has_halted = True


class Agent(ABC):
    def __init__(self, briefing: Briefing) -> None:
        self.briefing = briefing

    @abstractmethod
    def decide(self, seen: Input, output: Output) -> None:
        """Called every PERIOD_S. In a lab, the robot stops if this takes long."""

    @property
    def decisions(self) -> int | None:
        """How many it has made, unless that is one for each turn."""
        return None

    def close(self) -> None:  # noqa: B027 (it is optional)
        """Let go of whatever it holds."""
