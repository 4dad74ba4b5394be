"""What every protocol delivers."""

from typing import NamedTuple, Protocol

from veto_common.geometry import Floats

MAX_BODIES = 500
MILLIMETRES = 1000.0


class Frame(NamedTuple):
    names: tuple[str, ...]
    """SUBJECT, or SUBJECT/SEGMENT for a subject that has several."""
    poses: Floats
    """A row for each, in metres. It is NaN for one that is hidden."""
    number: int | None = None
    seconds: float | None = None
    """On the server's clock, which may start anywhere."""


class StreamError(Exception):
    """The peer does not speak the protocol; the text says how."""


class Decoder(Protocol):
    def feed(self, data: bytes) -> list[Frame]:
        """Raises StreamError."""

    def take_output(self) -> bytes:
        """What must be sent to the server."""


class Encoder(Protocol):
    """A server's end of one connection."""

    def greeting(self) -> bytes: ...

    def hear(self, data: bytes) -> None:
        """Raises StreamError."""

    def encode(self, frame: Frame) -> bytes: ...


def text_of(name: bytes) -> str:
    return name.partition(b"\0")[0].decode("utf-8", "replace")
