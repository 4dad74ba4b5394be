"""Set-up steps that show progress and are stamped only once they have finished."""

import contextlib
import hashlib
import os
import signal
import subprocess
import sys
import time
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

QUIET_PROGRESS_S = 15
LOG_TAIL_LINES = 25


class SetupError(Exception):
    """Set-up cannot go on; the message says what to do."""


def fingerprint(parts: Iterable[str | Path]) -> str:
    """Hash strings, and the contents of paths."""
    digest = hashlib.sha256()
    for part in parts:
        digest.update(part.read_bytes() if isinstance(part, Path) else part.encode())
        digest.update(b"\0")
    return digest.hexdigest()


class Stamps:
    """What each finished step was made from. An interrupted step has no stamp."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def get(self, step: str) -> str | None:
        path = self._folder / step
        return path.read_text() if path.exists() else None

    def clear(self, step: str) -> None:
        (self._folder / step).unlink(missing_ok=True)

    def set(self, step: str, value: str) -> None:
        self._folder.mkdir(parents=True, exist_ok=True)
        draft = self._folder / f"{step}.new"
        draft.write_text(value)
        draft.replace(self._folder / step)


def run(
    title: str, command: Sequence[str | Path], env: Mapping[str, str], log: Path, cwd: Path
) -> None:
    """Run one command with its output in `log`, and progress on stderr."""
    started = time.monotonic()
    live = sys.stderr.isatty()
    print(f"veto: {title} ...", end="" if live else "\n", file=sys.stderr, flush=True)
    with log.open("wb") as output:
        process = subprocess.Popen(
            command,
            env=env,
            cwd=cwd,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=subprocess.STDOUT,
        )
        try:
            while not _has_ended(process, 1 if live else QUIET_PROGRESS_S):
                _show(title, started, "".join(_tail(log, 1))[:40], live)
        except KeyboardInterrupt:
            process.send_signal(signal.SIGINT)
            if not _has_ended(process, 5):
                process.kill()
            raise
    _show(title, started, "failed" if process.returncode else "done", live)
    if live:
        print(file=sys.stderr)
    if process.returncode:
        print(*_tail(log, LOG_TAIL_LINES), sep=os.linesep, file=sys.stderr)
        raise SetupError(f"{title} failed; the whole log is {log}. Run again to retry.")


def _has_ended(process: "subprocess.Popen[bytes]", wait_s: float) -> bool:
    with contextlib.suppress(subprocess.TimeoutExpired):
        process.wait(wait_s)
    return process.returncode is not None


def _tail(log: Path, lines: int) -> list[str]:
    return log.read_text(errors="replace").strip().splitlines()[-lines:]


def _show(title: str, started: float, detail: str, live: bool) -> None:
    line = f"veto: {title} ({time.monotonic() - started:.0f} s) {detail.strip()}"
    print(
        f"\r\x1b[K{line}" if live else line, end="" if live else "\n", file=sys.stderr, flush=True
    )
