"""What the robots see moving. Its tag is 45."""

from veto_teleop_vr.messages.base import FromServer, Record


class Track(Record):
    x: float
    y: float
    vx: float
    vy: float
    radius: float
    person: int = 0
    """A person's number, which stays while any robot follows them. It is 0 for other things."""
    heading: float = 0.0
    """The way that a person last walked."""
    faded: float = 0.0
    """From 0, while a robot sees this person, to 1, when they are forgotten."""


class Tracks(FromServer, tag=45):
    """All that the robots see moving, other than each other. It replaces the earlier ones."""

    stamp: float
    """The viewer node's clock. It makes each event news, even when nothing has changed."""
    tracks: list[Track]


class LinkDelays(FromServer, tag=169):
    """The round trip between this viewer node and each watched robot on another machine."""

    robots: list[str]
    seconds: list[float]
