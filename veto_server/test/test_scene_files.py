"""The scene on disk: its format, and what crashes, full disks and other writers do to it."""

import contextlib
import json
import os
import resource
import signal
import subprocess
import sys
from pathlib import Path

import pytest
import trimesh
from hypothesis import given, settings
from hypothesis import strategies as st

from veto_common.errors import InputError
from veto_server.scene import editor as editor_module
from veto_server.scene.changes import Change
from veto_server.scene.editor import Editor, Operator
from veto_server.scene.nodes import Node, SceneError
from veto_server.scene.scene_file import EMPTY, parse_scene, read_scene, scene_text
from veto_server.scene.store import Store
from veto_server.scene.tree import Tree

ANN = Operator("1", "Ann")
SCENE = """{
  "version": 1,
  "revision": 7,
  "assets": [
    {"id": "glb-1", "name": "Piano", "size": [0.6, 1.5, 1.2]}
  ],
  "nodes": [
    {"id": "hall", "kind": "group", "name": "Café {\\"", "x": 2},
    {"id": "p", "kind": "object", "parent": "hall", "asset": "glb-1", "yaw": 1.5},
    {"id": "z", "kind": "keep_out", "name": "Stairs", "points": [[0, 0], [1, 0], [1, 1]]}
  ]
}
"""
WRITER = """
import itertools, sys
from pathlib import Path
from veto_server.scene.changes import Change
from veto_server.scene.editor import Editor, Operator
from veto_server.scene.nodes import Node
from veto_server.scene.store import Store

editor = Editor(Store(Path(sys.argv[1])))
for number in itertools.count(len(editor.contents.tree.nodes)):
    editor.edit(Operator("", ""), [Change("add", Node(str(number), "group"))])
    print(number, flush=True)
"""


@pytest.fixture
def path(tmp_path):
    return tmp_path / "lab.scene.json"


def add(editor, node_id, **values):
    editor.edit(ANN, [Change("add", Node(node_id, **{"kind": "group", **values}))])


def box(side):
    return trimesh.creation.box((side, side, side)).export(file_type="glb")


def test_nothing_is_created_until_the_first_edit(tmp_path):
    store = Store(tmp_path / "new" / "folder" / "lab.scene.json")
    editor = Editor(store)
    editor.follow_file()
    assert not [*tmp_path.iterdir()]
    add(editor, "a", x=0.1)
    store.close()
    assert [*store.path.parent.iterdir()] == [store.path]
    assert json.loads(store.path.read_text())["nodes"] == [{"id": "a", "kind": "group", "x": 0.1}]


@pytest.mark.parametrize(
    "saved",
    [
        SCENE.replace("\n", "\r\n").encode("utf-8-sig"),
        SCENE.encode("utf-16"),
        SCENE.encode("cp1252"),
        SCENE.replace('"kind": "group"', '"Kind": "GROUP"').encode(),
        json.dumps(json.loads(SCENE), indent="\t", sort_keys=True).encode(),
    ],
)
def test_files_as_editors_save_them_read_the_same(path, saved):
    path.write_bytes(saved)
    contents = read_scene(path)
    assert scene_text(contents) == scene_text(parse_scene(SCENE, path))
    assert contents.tree.nodes["hall"] == Node("hall", "group", 'Café {"', x=2.0)


@pytest.mark.parametrize(
    ("old", "new", "line", "cause"),
    [
        ('"version": 1,', '"version": 2, "lights": [],', 2, "version 2.*upgrade"),
        ('"version": 1,', "", 1, "'version' is missing"),
        ('"nodes"', '"node"', 7, "did you mean 'nodes'"),
        ('"revision": 7', '"revision": -1', 3, "whole number"),
        ("1.5, 1.2", "NaN, 1.2", 5, "each side"),
        ('"glb-1", "name"', '"../a", "name"', 5, "an id has"),
        ('"x": 2', '"x": "2"', 8, "x must be a number"),
        ('"x": 2', '"x": 2, "X": 3', 8, "set twice"),
        ('"x": 2', '"x": 1' + "0" * 5000, 8, "not finite"),
        ('"x": 2', '"parent": "p"', 8, "inside itself"),
        ('"x": 2', '"x": ' + "[" * 100_000, 8, "nest more than"),
        ('"yaw": 1.5', '"yaw": 1,5', 9, "not valid JSON"),
        ('"parent": "hall"', '"parent": "hal"', 9, "parent of 'p'"),
        ('"x": 2}', '"x": 2} // east', 8, "comments"),
        ("]]}\n", "]]},\n", 11, "comma"),
        ('"id": "z"', '"id": "p"', 10, "already used on line 9"),
        ("[1, 1]]", "[0, 1], [1, 1]]", 10, "crosses itself"),
        ("[1, 1]]", "[1]]", 10, "points must be corners"),
        ("Stairs", "\\ud800", 10, "name"),
        ("]]}\n  ]\n}\n", "]]}", 10, "ends too soon"),
        (SCENE, "", 1, "empty"),
        (SCENE, "[]", 1, "a scene is like"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_damaged_file_is_named_with_its_line(path, old, new, line, cause):
    path.write_text(SCENE.replace(old, new))
    with pytest.raises(InputError, match=f"lab.scene.json:{line}: .*{cause}"):
        Editor(Store(path))


def test_no_part_of_a_file_passes_for_the_whole(path):
    for end in range(len(SCENE.rstrip())):
        with pytest.raises(InputError):
            parse_scene(SCENE[:end], path)


@settings(max_examples=200)
@given(st.integers(0, len(SCENE)), st.integers(0, 9), st.text('{}[]",:\\\n-1e.nul', max_size=4))
def test_any_damage_gives_a_scene_or_an_error_with_a_line(at, length, text):
    damaged, line = SCENE[:at] + text + SCENE[at + length :], 1
    try:
        parse_scene(damaged, Path("a.json"))
    except InputError as error:
        line = error.line
    assert 1 <= line <= damaged.count("\n") + 1


@settings(max_examples=50)
@given(
    st.text('a "\\{]é\u200d\xa0\ufeff\x1a\n\u2028🙂', max_size=64),
    st.floats(-1e7, 1e7),
    st.floats(0.05, 20),
)
def test_what_is_accepted_is_read_back_exactly(name, x, scale):
    with contextlib.suppress(SceneError):
        tree = Tree({"a": Node("a", "group", name, x=x, scale=scale)}, ())
        text = scene_text(EMPTY._replace(tree=tree)).decode()
        assert parse_scene(text, Path()).tree.nodes == tree.nodes


def test_a_writer_killed_at_any_moment_loses_nothing_that_it_acknowledged(path):
    for lines in (5, 40):
        command = [sys.executable, "-P", "-c", WRITER, path]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as writer:
            acknowledged = [writer.stdout.readline().strip() for _ in range(lines)]
            writer.kill()
            acknowledged += writer.stdout.read().split()
        assert set(acknowledged) <= set(read_scene(path).tree.nodes)
        path.with_name(f".{path.name}.draft").write_text('{"version": 1, "no')


def test_the_file_and_its_folder_are_synced_before_an_edit_returns(path, monkeypatch):
    synced = []
    monkeypatch.setattr(os, "fsync", lambda fd: synced.append((os.fstat(fd).st_ino, path.exists())))
    add(Editor(Store(path)), "a")
    assert synced == [(path.stat().st_ino, False), (path.parent.stat().st_ino, True)]


@contextlib.contextmanager
def disk_with_room_for(size):
    limit = resource.getrlimit(resource.RLIMIT_FSIZE)
    handler = signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limit[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limit)
        signal.signal(signal.SIGXFSZ, handler)


@contextlib.contextmanager
def read_only(path):
    path.chmod(0o444)
    yield
    path.chmod(0o640)


@pytest.mark.parametrize("trouble", [lambda _: disk_with_room_for(20), read_only])
def test_a_disk_that_refuses_changes_nothing(path, trouble):
    editor, glb = Editor(Store(path)), box(1)
    add(editor, "a")
    path.chmod(0o640)
    stored = path.read_bytes()
    for act in (
        lambda: add(editor, "b"),
        lambda: editor.undo(ANN),
        lambda: editor.add_asset("Box", glb),
    ):
        with trouble(path), pytest.raises(SceneError, match=r"Nothing was changed.*be saved"):
            act()
    assert (path.read_bytes(), [*editor.contents.tree.nodes]) == (stored, ["a"])
    assert not [*path.parent.rglob("*.draft"), *path.parent.rglob("*.glb")]
    editor.undo(ANN)
    assert not read_scene(path).tree.nodes
    assert path.stat().st_mode & 0o777 == 0o640


def test_one_lab_writes_and_another_follows(path):
    link = path.with_name("link.json")
    link.symlink_to(path)
    store = Store(path)
    first, second = Editor(store), Editor(Store(link))
    add(first, "a")
    with pytest.raises(SceneError, match="Another lab is editing"):
        add(second, "b")
    store.close()
    add(second, "b")
    first.follow_file()
    assert [*first.contents.tree.nodes] == ["a", "b"]
    assert link.is_symlink()


def test_a_file_damaged_under_a_running_lab_is_never_overwritten(path):
    path.write_text(SCENE)
    editor = Editor(Store(path))
    path.write_text(SCENE[:-20])
    for _ in range(2):
        with pytest.raises(SceneError, match=r"Mend.*json:10"):
            add(editor, "a")
    assert (path.read_text(), len(editor.contents.tree.zones)) == (SCENE[:-20], 1)
    path.write_text(SCENE.replace("Stairs", "Steps"))
    add(editor, "a")
    assert (read_scene(path).tree.zones[0].name, editor.contents.revision) == ("Steps", 9)
    path.unlink()
    add(editor, "b")
    assert len(read_scene(path).tree.nodes) == 5


def test_models_are_kept_once_each_within_limits(path, monkeypatch):
    editor, small = Editor(Store(path)), box(1)
    asset = editor.add_asset(" Crate ", small)
    assert editor.add_asset("Again", small) == asset
    add(editor, "a", kind="object", asset=asset)
    later = Editor(Store(path))
    assert (later.assets[asset].name, later.read_asset(asset)) == ("Crate", small)
    assert later.read_asset("../lab.scene") == b""
    for limit, value in (("MAX_UPLOADS", 1), ("MAX_UPLOADED_BYTES", len(small) + 10)):
        with monkeypatch.context() as patch:
            patch.setattr(editor_module, limit, value)
            with pytest.raises(SceneError, match="remove one first"):
                editor.add_asset("Large", box(2))
    with pytest.raises(SceneError, match="in use by 'a'"):
        editor.remove_asset(asset)
    editor.undo(ANN)
    editor.remove_asset(asset)
    assert not read_scene(path).uploads
    assert not [*path.parent.rglob("*.glb")]
    with pytest.raises(SceneError, match="cannot be redone"):
        editor.redo(ANN)
