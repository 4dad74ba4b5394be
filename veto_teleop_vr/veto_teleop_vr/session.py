"""One operator's side of the protocol: bytes in, frames out, with time as an argument."""

import secrets

import msgspec

from veto_teleop_vr import protocol
from veto_teleop_vr.board import Board, Post

HEARTBEAT_S = 0.2
ACK_PATIENCE_S = 15.0
"""Long enough for a weak headset to load a large level."""
MAX_QUEUED_EVENTS = 256
MAX_SUBSCRIPTIONS = 1000
BURST_S = 2.0

_decode = msgspec.msgpack.Decoder(protocol.ClientMessage).decode
_encode = msgspec.msgpack.Encoder().encode


class ProtocolError(Exception):
    """The connection must close; the message tells the client why."""


def is_key(offered: str, key: str) -> bool:
    return secrets.compare_digest(offered.encode(errors="replace"), key.encode())


def refusal_frame(reason: str) -> bytes:
    return _encode(protocol.Frame(0, [protocol.Refused(reason)]))


def parse(data: bytes) -> protocol.ClientMessage:
    try:
        message: protocol.ClientMessage = _decode(data)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise ProtocolError(f"A message is malformed: {error}.") from None
    return message


def check_hello(hello: bytes, key: str) -> protocol.Hello:
    greeting = parse(hello)
    if not isinstance(greeting, protocol.Hello) or not is_key(greeting.key, key):
        raise ProtocolError("The key is wrong. Open the link that VETO printed, whole.")
    if greeting.version != protocol.VERSION:
        raise ProtocolError(
            f"This lab speaks protocol {protocol.VERSION}, not {greeting.version}. "
            "Reload the page or update the client."
        )
    return greeting


class Session:
    def __init__(self, hello: bytes, key: str, board: Board, now: float) -> None:
        greeting = check_hello(hello, key)
        self.operator_id = secrets.token_hex(8)
        self.name = "".join(filter(str.isprintable, greeting.name)).strip() or "Someone"
        self.levels: dict[str, protocol.SubscriptionLevel] = {}
        self._board = board
        self._seen_version = 0
        self._queued: list[protocol.Event] = [protocol.Welcome(protocol.VERSION, self.operator_id)]
        self._sent = self._acknowledged = 0
        self._sent_at = self._acknowledged_at = now
        self._allowance_until = now
        self._sequence = 0

    def receive(self, data: bytes, now: float) -> protocol.ClientMessage:
        """Parse a message, and apply what concerns only this session."""
        # Each message uses up a slice of time; running too far ahead of the clock is a flood.
        self._allowance_until = max(self._allowance_until, now)
        self._allowance_until += 1 / protocol.MAX_MESSAGES_PER_SECOND
        if self._allowance_until > now + BURST_S:
            raise ProtocolError(f"More than {protocol.MAX_MESSAGES_PER_SECOND} messages a second.")
        message = parse(data)
        match message:
            case protocol.Hello():
                raise ProtocolError("Hello came twice.")
            case protocol.WantTiles():
                raise ProtocolError("Tiles have a socket of their own, /tiles.")
            case protocol.Ack(frame) if self._acknowledged < frame <= self._sent:
                self._acknowledged, self._acknowledged_at = frame, now
            case protocol.Subscribe(robot, level):
                self.levels[robot] = level
                if len(self.levels) > MAX_SUBSCRIPTIONS:
                    raise ProtocolError(f"More than {MAX_SUBSCRIPTIONS} subscriptions.")
        return message

    def next_sequence(self) -> int:
        self._sequence += 1
        return self._sequence

    def queue(self, event: protocol.Event) -> None:
        """Send an event that no later one replaces."""
        self._queued.append(event)

    def next_frame(self, now: float) -> bytes | None:
        """Everything new in one frame, or None when there is nothing to send or no room to."""
        if len(self._queued) > MAX_QUEUED_EVENTS:
            raise ProtocolError("Replies are not being read.")
        if self._sent - self._acknowledged >= protocol.WINDOW:
            if now - self._acknowledged_at > ACK_PATIENCE_S:
                raise ProtocolError("Frames are not being acknowledged.")
            return None
        news = [post.encoded for post in self._board.since(self._seen_version) if self._wants(post)]
        self._seen_version = self._board.version
        if not news and not self._queued and now - self._sent_at < HEARTBEAT_S:
            return None
        self._sent, self._sent_at = self._sent + 1, now
        frame = _encode((self._sent, [*self._queued, *reversed(news)]))
        self._queued.clear()
        return frame

    def _wants(self, post: Post) -> bool:
        level = self.levels.get(post.robot, "partial") if post.robot else "full"
        return level == "full" or (level == "partial" and post.kind is not protocol.Readings)
