"""A device beside the robot's own controller: a protocol, kept running over a link."""

import math
from abc import ABC, abstractmethod
from contextlib import suppress

from veto_robit.driver import Reading
from veto_robit_aria.links import Link, LinkError

RECONNECT_S = 0.5
STARTING = "it is starting"
SILENT = "it does not answer; check its power and its cable"


class Conversation(ABC):
    """Our side of a device's protocol: bytes in, readings out, with no I/O and no clock."""

    baud = 9600
    trouble: str | None = STARTING
    """Why no readings come, if they do not."""
    _output = b""

    @abstractmethod
    def start(self, now: float) -> None:
        """The link is new; assume nothing about the device."""

    @abstractmethod
    def receive(self, data: bytes, now: float) -> list[Reading]:
        """Call often, with or without data. Raises LinkError if only a new link can help."""

    def take_output(self) -> bytes:
        """Set the port to `baud`, then write this."""
        output, self._output = self._output, b""
        return output

    def farewell(self) -> bytes:
        return b""


class Peripheral:
    def __init__(self, label: str, link: Link, conversation: Conversation) -> None:
        self.link = link
        self._label = label
        self._conversation = conversation
        self._is_open = False
        self._retry_at = -math.inf

    @property
    def trouble(self) -> str | None:
        reason = self._conversation.trouble
        return reason and f"The {self._label} at {self.link.name} is not working: {reason}."

    def poll(self, now: float) -> list[Reading]:
        link, conversation = self.link, self._conversation
        try:
            if not self._is_open:
                if now < self._retry_at or not link.open(now):
                    return []
                self._is_open = True
                conversation.start(now)
            readings = conversation.receive(link.read(), now)
            link.set_baud(conversation.baud)
            link.write(conversation.take_output())
        except LinkError as error:
            self._drop(str(error))
            self._retry_at = now + RECONNECT_S
            return []
        return readings

    def close(self) -> None:
        if self._is_open:
            with suppress(LinkError):
                self.link.write(self._conversation.farewell())
        self._drop("the driver was closed")

    def _drop(self, reason: str) -> None:
        self.link.close()
        self._is_open = False
        self._conversation.take_output()
        self._conversation.trouble = reason
