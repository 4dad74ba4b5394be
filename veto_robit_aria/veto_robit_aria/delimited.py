"""Messages that lie between a start byte and an end byte, neither of which occurs inside."""


class DelimitedReader:
    def __init__(self, start: bytes, end: bytes, longest: int) -> None:
        self.damaged = 0
        self.held = b""
        self._start = start
        self._end = end
        self._longest = longest

    def feed(self, data: bytes) -> list[bytes]:
        """The messages that `data` completes, without their delimiters."""
        *pieces, rest = (self.held + data).split(self._end)
        _, start, begun = rest.rpartition(self._start)
        self.held = start + begun if start and len(begun) <= self._longest else b""
        found = [piece.rpartition(self._start) for piece in pieces]
        whole = [body for _, start, body in found if start and len(body) <= self._longest]
        self.damaged += len(found) - len(whole)
        return whole
