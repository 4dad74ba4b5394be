"""The newest value of every stream, encoded once for all operators."""

from collections.abc import Iterator
from typing import NamedTuple

import msgspec

from veto_teleop_vr import protocol


class Post(NamedTuple):
    version: int
    kind: type
    robot: str
    encoded: msgspec.Raw


class Board:
    """A new value replaces the old, so a slow reader skips what it missed and queues nothing."""

    def __init__(self) -> None:
        self.version = 0
        self._posts: dict[tuple[type, str], Post] = {}
        self._encode = msgspec.msgpack.Encoder().encode

    def post(self, event: protocol.Event) -> None:
        key = (type(event), getattr(event, "robot", ""))
        encoded = msgspec.Raw(self._encode(event))
        old = self._posts.get(key)
        if old is None or old.encoded != encoded:
            self.version += 1
            # The dict stays in order of version, which makes `since` cost only what is new.
            self._posts.pop(key, None)
            self._posts[key] = Post(self.version, *key, encoded)

    def withdraw(self, robot: str) -> None:
        """Forget a robot's streams, so that nobody gets them as if they were live."""
        self._posts = {key: post for key, post in self._posts.items() if post.robot != robot}

    def since(self, version: int) -> Iterator[Post]:
        """Newest first."""
        for post in reversed(self._posts.values()):
            if post.version <= version:
                return
            yield post
