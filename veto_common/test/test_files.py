import os

import pytest

from veto_common.errors import InputError
from veto_common.files import read_bytes, read_text, write_atomic


def test_a_failed_write_keeps_the_old_file(tmp_path, monkeypatch):
    path = tmp_path / "level.glb"
    write_atomic(path, b"old")

    def full_disk(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(InputError, match="no space left"):
        write_atomic(path, b"new")
    assert [(file.name, file.read_bytes()) for file in tmp_path.iterdir()] == [(path.name, b"old")]


def test_unusable_files_are_named(tmp_path):
    (tmp_path / "binary").write_bytes(b"\0" * 20)
    with pytest.raises(InputError, match="no such file"):
        read_bytes(tmp_path / "missing", 10)
    with pytest.raises(InputError, match="folder"):
        read_bytes(tmp_path, 10)
    with pytest.raises(InputError, match="over the limit"):
        read_bytes(tmp_path / "binary", 10)
    with pytest.raises(InputError, match="not a text file"):
        read_text(tmp_path / "binary", 100)
