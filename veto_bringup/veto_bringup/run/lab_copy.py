"""The copy of a lab that the hub gives its machines: the lab file, and every file that it needs.

Run as a program, it writes the archive to stdout.
"""

import io
import os
import shutil
import sys
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

from veto_bringup.lab.load import load_lab
from veto_common.config import load_yaml
from veto_common.errors import VetoError
from veto_common.files import MEGABYTE, state_folder
from veto_server.link.enrolment import MAX_FILES_BYTES

POINTER = "lab-file"
"""This entry of the archive has the lab file's name. The others have their paths on the hub."""
ONLY_FOR_THE_HUB = {
    "viewer": ("certificate", "private_key", "name", "url", "proxy", "datagram_port"),
    "world": ("scene", "save", "scan"),
    "record": ("folder",),
}
CODE = (".py", ".pyc", ".so")
NOTE = "# The hub's lab file, copied by `veto join`. Change it on the hub.\n"


def pack_lab(lab_file: Path) -> bytes:
    lab_file = lab_file.absolute()
    opened = _files_opened_for(lab_file)
    whole = load_yaml(lab_file, "the lab file").plain()
    content = _without_secrets(whole)
    named = set(_files_named_in(content, lab_file))
    withheld = set(_files_named_in(whole, lab_file)) - named
    files = (opened | named) - withheld - {Path(os.path.normpath(lab_file))}
    if sum(file.stat().st_size for file in files) > MAX_FILES_BYTES:
        raise VetoError(f"the lab's files are over the limit of {MAX_FILES_BYTES // MEGABYTE} MB.")
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for file in sorted(files):
            archive.writestr(_entry(file), file.read_bytes())
        text = yaml.safe_dump(_with_relative_paths(content, lab_file), sort_keys=False)
        archive.writestr(_entry(lab_file), NOTE + text)
        archive.writestr(POINTER, _entry(lab_file))
    return packed.getvalue()


def unpack_lab(packed: bytes, folder: Path) -> None:
    """It takes the place of the last copy, once it is whole."""
    draft = folder.with_name(f"{folder.name}.new")
    shutil.rmtree(draft, ignore_errors=True)
    try:
        with zipfile.ZipFile(io.BytesIO(packed)) as archive:
            archive.extractall(draft)
    except (zipfile.BadZipFile, OSError) as error:
        raise VetoError(f"the lab's files could not be kept in {folder} ({error}).") from None
    # Over the old one, since a viewer keeps its recorded movements beside the lab file.
    shutil.copytree(draft, folder, dirs_exist_ok=True)
    shutil.rmtree(draft)


def lab_file_in(folder: Path) -> Path | None:
    pointer = folder / POINTER
    return folder / pointer.read_text() if pointer.exists() else None


def _files_opened_for(lab_file: Path) -> set[Path]:
    """Maps name images, and descriptions name meshes, through several libraries. Python's own
    record of what is opened finds them all."""
    opened: list[str] = []

    def note(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and isinstance(arguments[0], str | Path):
            opened.append(os.path.abspath(arguments[0]))

    sys.addaudithook(note)
    load_lab(lab_file)
    installed = (sys.prefix, sys.base_prefix, "/proc", "/sys", "/etc", str(state_folder()))
    return {
        file
        for file in map(Path, set(opened))
        if file.is_file() and file.suffix not in CODE
        if not any(map(file.is_relative_to, installed)) and ".egg-info" not in str(file)
    }


def _without_secrets(content: dict[str, Any]) -> dict[str, Any]:
    kept = dict(content)
    for name, section in content.items():
        if isinstance(section, dict) and (keys := ONLY_FOR_THE_HUB.get(name.lower())):
            kept[name] = {key: value for key, value in section.items() if key.lower() not in keys}
    return kept


def _file_named(text: str, lab_file: Path) -> Path | None:
    path = Path(os.path.normpath(lab_file.parent / os.path.expanduser(text.replace("\\", "/"))))
    return path if os.path.isfile(path) else None


def _files_named_in(content: Any, lab_file: Path) -> Iterator[Path]:
    if isinstance(content, dict | list):
        for item in content.values() if isinstance(content, dict) else content:
            yield from _files_named_in(item, lab_file)
    elif isinstance(content, str) and (file := _file_named(content, lab_file)):
        yield file


def _with_relative_paths(content: Any, lab_file: Path) -> Any:
    if isinstance(content, dict):
        return {key: _with_relative_paths(item, lab_file) for key, item in content.items()}
    if isinstance(content, list):
        return [_with_relative_paths(item, lab_file) for item in content]
    is_absolute = isinstance(content, str) and content.startswith(("/", "~/"))
    if is_absolute and (file := _file_named(content, lab_file)):
        return os.path.relpath(file, lab_file.parent)
    return content


def _entry(file: Path) -> str:
    return os.path.normpath(file).lstrip("/")


if __name__ == "__main__":
    try:
        sys.stdout.buffer.write(pack_lab(Path(sys.argv[1])))
    except VetoError as error:
        sys.exit(str(error))
