"""Kills a frozen process, so that it is restarted like one that died.

A node's main thread wakes at least four times a second, so one that gets no CPU time at all is
frozen. One that is merely busy, or held by a debugger, is left alone.
"""

import contextlib
import os
import signal
import sys
from pathlib import Path

from veto_bringup.process import Process

SWITCH = "VETO_WATCHDOG"
"""In the environment, 0 turns it off."""
STOPPED_S, STUCK_S = 3.0, 30.0
LONGEST_STEP_S = 0.5
"""A longer gap between looks means that the watcher was held up too."""


class Watchdog:
    def __init__(self, process: Process, pid: int) -> None:
        self._label, self._pid = process.label, pid
        self._patience = {"T": STOPPED_S} if process.is_kept_running else {}
        if process.is_node:
            self._patience |= dict.fromkeys("SD", STUCK_S)
        self._progress = ""
        self._still_s = self._looked_at = 0.0

    def look(self, now: float) -> None:
        step, self._looked_at = min(now - self._looked_at, LONGEST_STEP_S), now
        with contextlib.suppress(OSError):
            text = Path(f"/proc/{self._pid}/task/{self._pid}/status").read_text()
            state = text.partition("\nState:\t")[2][:1]
            progress = text.partition("\nvoluntary_ctxt_switches:")[2]
            is_still = state in self._patience and progress == self._progress
            self._progress, self._still_s = progress, self._still_s + step if is_still else 0.0
            if is_still and self._still_s > self._patience[state] and os.getenv(SWITCH) != "0":
                print(f"veto: {self._label} is frozen; killing it.", file=sys.stderr)
                os.kill(self._pid, signal.SIGKILL)
                self._still_s = 0.0
