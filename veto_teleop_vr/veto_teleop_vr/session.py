"""One operator's side of the protocol: bytes in, frames out, with time as an argument."""

import secrets

import msgspec

from veto_teleop_vr import protocol
from veto_teleop_vr.access.keys import Grant, Keys
from veto_teleop_vr.access.rate import Rate
from veto_teleop_vr.board import Board, Post
from veto_teleop_vr.outbox import Outbox
from veto_teleop_vr.refusal import ProtocolError

MAX_SUBSCRIPTIONS = 1000
BURST = 1000

_decode = msgspec.msgpack.Decoder(protocol.ClientMessage).decode


def refusal_frame(error: ProtocolError) -> bytes:
    return msgspec.msgpack.encode(protocol.Frame(0, [protocol.Refused(str(error), error.final)]))


def parse(data: bytes) -> protocol.ClientMessage:
    try:
        message: protocol.ClientMessage = _decode(data)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise ProtocolError(f"A message is malformed: {error}.") from None
    return message


def check_hello(hello: bytes, keys: Keys) -> tuple[protocol.Hello, Grant]:
    greeting = parse(hello)
    if not isinstance(greeting, protocol.Hello) or not (grant := keys.grant_of(greeting.key)):
        raise ProtocolError("The key is wrong, or no longer holds.", final=True)
    if greeting.version != protocol.VERSION:
        raise ProtocolError(
            f"This lab speaks protocol {protocol.VERSION}, not {greeting.version}. "
            "Reload the page or update the client.",
            final=True,
        )
    return greeting, grant


def message_rate() -> Rate:
    return Rate(protocol.MAX_MESSAGES_PER_SECOND, BURST)


def check_rate(rate: Rate, now: float) -> None:
    if not rate.use(now):
        raise ProtocolError(f"More than {protocol.MAX_MESSAGES_PER_SECOND} messages a second.")


class Session:
    """It outlives a connection that breaks, for as long as the operator may come back."""

    def __init__(self, name: str, grant: Grant, board: Board, now: float) -> None:
        self.operator_id = secrets.token_hex(8)
        self.ticket = secrets.token_hex(16)
        self.alias = ""
        """Stands for their name everywhere, as an anonymous id does in a study."""
        self._name = _plain(name)
        self.grant = grant
        self.address = ""
        self.levels: dict[str, protocol.SubscriptionLevel] = {}
        self.outbox = Outbox(board, self._wants, now)
        self.open_requests = 0
        self._rate = message_rate()
        self._sequence = 0

    @property
    def name(self) -> str:
        return self.alias or self._name

    def receive(self, data: bytes, now: float) -> protocol.ClientMessage:
        """Parse a message, and apply what concerns only this session."""
        check_rate(self._rate, now)
        message = parse(data)
        match message:
            case protocol.Ack(frame):
                self.outbox.acknowledge(frame, now)
            case protocol.Ping(stamp):
                self.outbox.queue(protocol.Pong(stamp))
            case protocol.Rename(name):
                self._name = _plain(name)
            case protocol.Subscribe(robot, level):
                self.levels[robot] = level
                if len(self.levels) > MAX_SUBSCRIPTIONS:
                    del self.levels[robot]
                    raise ProtocolError(f"More than {MAX_SUBSCRIPTIONS} subscriptions.")
                self.outbox.repeat(robot)
        return message

    def next_sequence(self) -> int:
        self._sequence += 1
        return self._sequence

    def _wants(self, post: Post) -> bool:
        if not post.robot:
            return post.about != self.operator_id
        level = self.levels.get(post.robot, "partial")
        return level == "full" or (level == "partial" and post.stream[0] is not protocol.Readings)


def _plain(name: str) -> str:
    return "".join(filter(str.isprintable, name)).strip() or "Someone"
