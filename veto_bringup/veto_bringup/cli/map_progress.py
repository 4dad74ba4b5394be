"""How far `veto map` is: a bar on a terminal, and otherwise a line now and then."""

import sys
import time
from typing import Self

from rich.console import Console
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from veto_mapping.logs.together import Logs

LINES_APART_S = 5.0


class MapProgress:
    def __init__(self, logs: Logs) -> None:
        self._logs = logs
        self._stage = "mapping"
        self._scans = 0
        self._line_at = time.monotonic()
        console = Console(stderr=True)
        self._live = None
        if console.is_terminal:
            self._live = Live(
                console=console, get_renderable=self._bar, transient=True, redirect_stdout=False
            )

    def __enter__(self) -> Self:
        if self._live:
            self._live.start()
        return self

    def __exit__(self, *_: object) -> None:
        if self._live:
            self._live.stop()

    def count_scan(self) -> None:
        self._scans += 1
        self.begin(self._stage)

    def begin(self, stage: str) -> None:
        self._stage = stage
        if not self._live and time.monotonic() > self._line_at + LINES_APART_S:
            self._line_at = time.monotonic()
            print(f"veto: {stage}: {self._state()}", file=sys.stderr, flush=True)

    def _state(self) -> str:
        return f"{self._logs.progress:.0%} read, {self._scans:,} scans"

    def _bar(self) -> Table:
        row = Table.grid(padding=1)
        row.add_row(Text(self._stage), ProgressBar(1, self._logs.progress, 30), Text(self._state()))
        return row
