"""Opening a log of any kind. Content tells the kinds apart, not the file's name."""

from pathlib import Path

from veto_common.errors import InputError
from veto_mapping.logs.carmen import CarmenLog
from veto_mapping.logs.log import Log


def open_log(path: Path) -> Log:
    if not path.is_file():
        raise InputError(path, "there is no such file.")
    return CarmenLog(path)
