"""What one operator has yet to be sent: reliable events, and the streams that have news."""

from collections import deque
from collections.abc import Callable

import msgspec

from veto_teleop_vr import protocol
from veto_teleop_vr.board import Board, Post, Stream
from veto_teleop_vr.pace import Pace
from veto_teleop_vr.refusal import ProtocolError

HEARTBEAT_S = 0.2
ACK_PATIENCE_S = 15.0
"""Long enough for a weak headset to load a large level."""
MAX_QUEUED_EVENTS = 4096

_encode = msgspec.msgpack.Encoder().encode


class Outbox:
    def __init__(self, board: Board, wants: Callable[[Post], bool], now: float) -> None:
        self.pace = Pace(now)
        self.favourite = ""
        """The robot whose state is in every frame, however thin the link."""
        self._board = board
        self._wants = wants
        self._seen_version = 0
        self._due: dict[Stream, None] = {}
        """Those that have waited longest come first."""
        self._queued: list[protocol.Event] = []
        self._unanswered: deque[tuple[int, list[protocol.Event]]] = deque()
        self._number = 0
        self._sent_at = now

    @property
    def overflows(self) -> bool:
        return len(self._queued) > MAX_QUEUED_EVENTS

    def has_news(self, now: float) -> bool:
        """If not, there is no need to ask for a frame."""
        is_behind = self._seen_version != self._board.version
        return bool(is_behind or self._queued or self._due) or now - self._sent_at >= HEARTBEAT_S

    def queue(self, event: protocol.Event) -> None:
        if not self.overflows:
            self._queued.append(event)

    def repeat(self, robot: str) -> None:
        """Its streams are due, even those with no news."""
        for kind in (protocol.State, protocol.Readings, protocol.Proximity, protocol.Route):
            if self._board.newest((kind, robot)):
                self._due[kind, robot] = None

    def acknowledge(self, frame: int, now: float) -> None:
        if frame <= self._number:
            self.pace.answered(frame, now)
            while self._unanswered and self._unanswered[0][0] <= frame:
                self._unanswered.popleft()

    def start(self, welcome: protocol.Welcome, handled_frame: int, now: float) -> None:
        """For a new connection: every stream afresh, and the reliable events that it missed."""
        self.acknowledge(handled_frame, now)
        missed = [event for _, events in self._unanswered for event in events] + self._queued
        outdated = protocol.Welcome | protocol.Pong
        self._queued = [welcome, *(event for event in missed if not isinstance(event, outdated))]
        self._unanswered.clear()
        self.pace, self._seen_version = Pace(now), 0

    def next_frame(self, now: float) -> bytes | None:
        """What is new, or None when there is nothing to send or no room to."""
        if self.overflows:
            raise ProtocolError("Replies are not being read.")
        if now < self.pace.opens_at():
            if now - self.pace.answered_at > ACK_PATIENCE_S:
                raise ProtocolError("Frames are not being acknowledged.")
            return None
        news = self._take_news()
        if not news and not self._queued and now - self._sent_at < HEARTBEAT_S:
            return None
        self._number, self._sent_at = self._number + 1, now
        welcome = [event for event in self._queued[:1] if isinstance(event, protocol.Welcome)]
        # A Reply comes after the state that shows its effect.
        frame = _encode((self._number, [*welcome, *news, *self._queued[len(welcome) :]]))
        if self._queued:
            self._unanswered.append((self._number, self._queued))
            self._queued = []
        self.pace.sent(self._number, len(frame), now)
        return frame

    def _take_news(self) -> list[msgspec.Raw]:
        news, size = self._board.news(self._seen_version)
        self._seen_version = self._board.version
        if not self._due and size <= self.pace.budget:
            return [post.encoded for post in news if self._wants(post)]
        for changed in news:
            self._due[changed.stream] = None
        urgent, others, room = [], [], self.pace.budget
        due, self._due = self._due, {}
        for stream in due:
            post = self._board.newest(stream)
            if post is None or not self._wants(post):
                continue
            if not stream[1] or stream == (protocol.State, self.favourite):
                # A roster must come before the states of its robots.
                urgent.append(post)
            elif room > 0:
                others.append(post.encoded)
                room -= len(post.encoded)
            else:
                self._due[stream] = None
        urgent.sort(key=lambda post: bool(post.robot))
        return [*(post.encoded for post in urgent), *others]
