"""The lab's end of a worker process."""

import mmap
import os
import signal
import subprocess
import sys
from collections.abc import Collection, Sequence
from contextlib import suppress
from multiprocessing import Pipe
from typing import Any

from veto_common.errors import InputError
from veto_server.rules.cycle import NO_RULE, News, Outcome
from veto_server.rules.source import Source

WORKER = (sys.executable, "-P", "-m", "veto_server.rules.worker")
LOOK_S = 0.05
CYCLE_CPU_S, LOAD_CPU_S = 1.0, 10.0
CPU_S_FOR_EACH_CHANGE = 0.002
"""The worker's own processor time is what counts, so that a busy machine blames no rule."""
WALL_TIMES = 10
"""A rule may also wait for something without end."""


class StuckError(Exception):
    """The worker has been ended."""

    def __init__(self, rule: int) -> None:
        super().__init__()
        self.rule = rule
        """The number of the one that was firing, or NO_RULE."""


class RemoteEngine:
    def __init__(
        self,
        sources: Sequence[Source],
        seed: int = 0,
        switched_off: Collection[int] = (),
        starts: bool = True,
    ) -> None:
        """Raises InputError. Unless it `starts`, the files' plain commands are not run."""
        self._line, theirs = Pipe()
        with theirs, open(os.memfd_create("rule"), "wb") as board:
            board.truncate(4)
            self._board = memoryview(mmap.mmap(board.fileno(), 4)).cast("i")
            self._board[0] = NO_RULE
            handles = theirs.fileno(), board.fileno()
            self._process = subprocess.Popen(
                [*WORKER, *map(str, handles)],
                stdin=subprocess.DEVNULL,
                stdout=2,
                pass_fds=handles,
                env={**os.environ, "OPENBLAS_NUM_THREADS": "1"},
                process_group=0,
            )
        try:
            problem = self._ask((list(sources), seed, list(switched_off), starts), LOAD_CPU_S)
        except StuckError:
            problem = sources[0].path, "loading the rules never ends, or it ends CLIPS.", None
        if problem:
            self.close()
            raise InputError(*problem)

    def cycle(self, news: News) -> Outcome:
        """Raises StuckError."""
        outcome: Outcome = self._ask(news, CYCLE_CPU_S + CPU_S_FOR_EACH_CHANGE * len(news.changed))
        return outcome

    def close(self) -> None:
        if self._process.returncode is None:
            # With whatever a rule has started.
            with suppress(ProcessLookupError):
                os.killpg(self._process.pid, signal.SIGKILL)
            self._process.wait()
        self._line.close()

    def _ask(self, question: object, cpu_s: float) -> Any:
        with suppress(EOFError, OSError):
            self._line.send(question)
            spent_before = None
            for _ in range(round(cpu_s * WALL_TIMES / LOOK_S)):
                if self._line.poll(LOOK_S):
                    return self._line.recv()
                spent = self._cpu_seconds()
                spent_before = spent if spent_before is None else spent_before
                if spent - spent_before > cpu_s:
                    break
        self.close()
        raise StuckError(self._board[0])

    def _cpu_seconds(self) -> float:
        with open(f"/proc/{self._process.pid}/stat") as stat:
            user, system = stat.read().rpartition(")")[2].split()[11:13]
        return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")
