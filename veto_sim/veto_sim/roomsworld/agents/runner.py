"""An agent with its link, taking turns."""

from pathlib import Path

from veto_common.errors import VetoError
from veto_robit.safety.motion import STILL, Speed
from veto_sim.roomsworld.agents.base import Briefing, Output
from veto_sim.roomsworld.agents.load import blamed, load_agent
from veto_sim.roomsworld.link.link import Link
from veto_sim.roomsworld.link.perception import BodyState


class Runner:
    def __init__(self, file: Path, link: Link, briefing: Briefing) -> None:
        self.file = file
        self.link = link
        self.seconds = 0.0
        """The agent's clock. It stands still between turns that are left out."""
        self._agent = load_agent(file, briefing)
        self._output = Output(link)
        self._turns = 0

    @property
    def has_halted(self) -> bool:
        return self._output.has_halted

    @property
    def decisions(self) -> int:
        return self._turns if self._agent.decisions is None else self._agent.decisions

    def take_turn(self, body: BodyState, seconds: float) -> Speed:
        """Returns the speed that it wants for the next `seconds`."""
        if not self.has_halted:
            seen = self.link.sense(body, self.seconds)
            try:
                self._agent.decide(seen, self._output)
            except VetoError:
                raise
            except Exception as error:
                raise blamed(error, self.file) from None
            self._turns, self.seconds = self._turns + 1, self.seconds + seconds
        return STILL if self.has_halted else self.link.speed(seconds)

    def close(self) -> None:
        self._agent.close()
