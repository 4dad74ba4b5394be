"""Reads and writes a movement, in the format that its file's name says."""

from pathlib import Path

from veto_common.errors import InputError
from veto_common.files import read_text, write_atomic
from veto_common.movement import MAX_BYTES, Movement, movement_bytes, parse_movement
from veto_vicon.files.c3d_file import c3d_bytes, read_c3d
from veto_vicon.files.table import read_rows
from veto_vicon.files.vicon_csv import export_bytes, parse_export

WRITERS = {".csv": export_bytes, ".c3d": c3d_bytes, ".json": movement_bytes}


def read_movement(path: Path) -> Movement:
    match path.suffix.lower():
        case ".c3d":
            return read_c3d(path)
        case ".json":
            return parse_movement(read_text(path, MAX_BYTES), path)
    return parse_export(read_rows(path), path)


def write_movement(path: Path, movement: Movement) -> None:
    if path.suffix.lower() not in WRITERS:
        raise InputError(path, f"the name of a movement ends in {', '.join(WRITERS)}.")
    write_atomic(path, WRITERS[path.suffix.lower()](movement))
