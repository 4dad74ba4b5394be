"""The `rules` of a lab file."""

from pathlib import Path

from veto_bringup.lab import Rules
from veto_bringup.lab_values import existing_file
from veto_common.config import Value
from veto_server.rules.rulebook import check_rules
from veto_teleop_vr.sounds import MAX_SOUNDS, read_sound

MAX_FILES = 100


def read_rules(value: Value) -> Rules:
    """A file, a list of them, or `files` and `sounds`."""
    sounds: tuple[Path, ...] = ()
    if value.is_section:
        section = value.section(("files", "sounds"))
        sounds = _files(section["sounds"], MAX_SOUNDS) if "sounds" in section else ()
        value = section["files"]
    for sound in sounds:
        read_sound(sound)
    check_rules(files := _files(value, MAX_FILES))
    return Rules(files, sounds)


def _files(value: Value, most: int) -> tuple[Path, ...]:
    items = value.items() if value.is_list else [value]
    if not 0 < len(items) <= most:
        raise value.error(f"{value.name} must name 1 to {most} files.")
    return tuple(map(existing_file, items))
