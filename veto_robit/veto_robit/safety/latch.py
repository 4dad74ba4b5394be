"""The stop, which stays on until it is reset on purpose."""

import contextlib
import logging
from pathlib import Path

from veto_common.errors import InputError
from veto_common.files import read_text, write_atomic

MAX_NAME = 64


class StopLatch:
    """With a file, the latch outlives the process: the stop is on while the file exists."""

    def __init__(self, file: Path | None = None) -> None:
        self._file = file
        self.engaged = file is not None and file.exists()
        self.by = ""
        if file is not None and self.engaged:
            with contextlib.suppress(InputError):
                self.by = read_text(file, 4 * MAX_NAME)

    def engage(self, by: str) -> None:
        if not self.engaged:
            self.engaged, self.by = True, by[:MAX_NAME]

    def save(self) -> None:
        """Separate from `engage`, so that the motors need not wait for the disk."""
        if self._file is None or self._file.exists() == self.engaged:
            return
        try:
            if self.engaged:
                write_atomic(self._file, self.by.encode())
            else:
                self._file.unlink()
        except (InputError, OSError) as error:
            logging.getLogger(__name__).warning("The stop's state was not saved: %s", error)

    def reset(self) -> None:
        self.engaged, self.by = False, ""
