"""Runs a Decorator in a process of its own, so that finding rooms never delays a wall."""

import contextlib
import os
import pickle
import subprocess
import sys
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor

from veto_common.places import Place
from veto_mapping.level.decor import Decor
from veto_mapping.maps.building import Grid

NICENESS = 10


class DecorProcess:
    def __init__(self, places: Sequence[Place]) -> None:
        # The child ends when its input does, even if this process is killed.
        self._child = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            start_new_session=True,
        )
        self._messenger = ThreadPoolExecutor(1)
        self._messenger.submit(self._send, tuple(places))

    def decorate(self, kinds: Grid) -> Future[Decor]:
        """The future fails with EOFError or OSError if the child has ended."""
        return self._messenger.submit(self._ask, kinds)

    def close(self) -> None:
        self._child.kill()
        self._messenger.shutdown()
        with contextlib.suppress(OSError), self._child:
            pass

    def _send(self, value: object) -> None:
        assert self._child.stdin
        pickle.dump(value, self._child.stdin)
        self._child.stdin.flush()

    def _ask(self, kinds: Grid) -> Decor:
        assert self._child.stdout
        self._send(kinds)
        decor: Decor = pickle.load(self._child.stdout)
        return decor


def _serve() -> None:
    # Whatever a library prints must stay out of the answers.
    answers = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    os.nice(NICENESS)
    from veto_mapping.level.live.decorator import Decorator

    with contextlib.suppress(EOFError, BrokenPipeError), answers:
        decorator = Decorator(pickle.load(sys.stdin.buffer))
        while True:
            pickle.dump(decorator.decorate(pickle.load(sys.stdin.buffer)), answers)
            answers.flush()


if __name__ == "__main__":
    _serve()
