import gzip
import json
import os
import signal

import numpy as np
import pytest
from level_checks import read_nodes
from made_bags import HALF_ROOM, START_S, Bag, truth
from made_logs import carmen, flaser

from veto_common.geometry import Pose
from veto_mapping.maps.load import load_map
from veto_mapping.slam.slam import Slam
from veto_server.scene.changes import Change
from veto_server.scene.editor import Editor, Operator
from veto_server.scene.nodes import Node
from veto_server.scene.store import Store

main = pytest.importorskip("veto_bringup.cli.main").main
map_output = pytest.importorskip("veto_bringup.cli.map_folder")

FILES = {"map.yaml", "map.pgm", "map.map", "level.glb", "trajectory.txt"}
START = ["--start", *map(str, truth(0))]


@pytest.fixture
def veto_map(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "room.clf").write_text(carmen(flaser, count=100))

    def run(*arguments):
        status = main(["map", *arguments, "--json"])
        out, err = capsys.readouterr()
        lines = [line for line in err.splitlines() if "% read" not in line]
        return status, json.loads(out) if out else None, lines

    return run


def worst_error(path, first_stamp):
    rows = np.loadtxt(path)
    return max(Pose(*pose).distance_to(truth(stamp - first_stamp)) for stamp, *pose in rows)


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def test_a_log_becomes_maps_a_level_and_a_trajectory(veto_map, tmp_path):
    status, report, errors = veto_map("room.clf", "-o", "new/out", *START)
    out = tmp_path / "new" / "out"
    assert (status, errors, report["scans"], report["damage"]) == (0, [], 100, [])
    assert {path.name for path in out.iterdir()} == FILES
    assert np.loadtxt(out / "trajectory.txt")[:, 0] == pytest.approx(100 + np.arange(100) / 10)
    assert worst_error(out / "trajectory.txt", 100) < 0.05
    for name in ("map.yaml", "map.map"):
        grid = load_map(out / name).grid
        walls = grid.to_world(np.argwhere(grid.occupied)[:, ::-1])
        assert len(walls) > 400
        assert np.abs((np.abs(walls) - HALF_ROOM).max(axis=1)).max() < 0.15
        assert grid.values_at(np.zeros((1, 2))) == 0
    assert "walls" in read_nodes((out / "level.glb").read_bytes())


def test_a_map_is_replaced_only_by_force_and_its_zones_go_with_an_extension(veto_map, tmp_path):
    (tmp_path / "short.clf").write_text(carmen(flaser, count=10))
    veto_map("short.clf", "-o", "first", *START)
    zone = Node("stairs", "keep_out", name="Stairs", points=((0.0, 0.0), (1.0, 0.0), (1.0, 1.0)))
    store = Store(tmp_path / "first" / "map.yaml.scene.json")
    Editor(store).edit(Operator("1", "Ann"), [Change("add", zone)])
    store.close()
    before = contents(tmp_path)
    status, _, (error,) = veto_map("short.clf", "-o", "first", *START)
    assert (status, "--force" in error, contents(tmp_path)) == (1, True, before)
    assert veto_map("short.clf", "--extend", "first/map.map", "-o", "second", *START)[0] == 0
    (kept,) = Store(tmp_path / "second" / "map.yaml.scene.json").load().tree.zones
    assert kept.name == "Stairs"
    status, _, (warning,) = veto_map("short.clf", "-o", "first", "--force", *START)
    assert (status, "was drawn on an earlier map" in warning) == (0, True)


def test_a_damaged_log_gives_the_map_so_far(veto_map, tmp_path):
    data = gzip.compress((tmp_path / "room.clf").read_bytes())
    (tmp_path / "cut").write_bytes(data[: len(data) // 2])
    status, report, errors = veto_map("cut", "-o", "out")
    (damage,) = report["damage"]
    assert (status, damage["file"], damage["line"]) == (0, "cut", report["scans"] + 1)
    assert errors == [f"veto: damaged: cut:{damage['line']}: {damage['cause']}"]
    assert len(np.loadtxt(tmp_path / "out" / "trajectory.txt")) == report["scans"] > 30


def test_several_logs_and_robots_make_one_map(veto_map, tmp_path):
    Bag().drive(space="/a", prefix="a/").drive(space="/b", prefix="b/", ahead_s=5).write("fleet")
    (tmp_path / "none.log").write_text("# CARMEN Logfile\n")
    starts = [*START, "--start-of", "fleet/a", *START[1:], "--start-of", "fleet/b"]
    arguments = ["room.clf", "none.log", "fleet", "-o", "out", *starts, *map(str, truth(5))]
    status, report, _ = veto_map(*arguments)
    assert (status, report["robots"], report["scans"]) == (0, ["room", "fleet/a", "fleet/b"], 140)
    assert [damage["file"] for damage in report["damage"]] == ["none.log"]
    for name, first_stamp in (("room", 100), ("fleet-a", START_S), ("fleet-b", START_S - 5)):
        assert worst_error(tmp_path / "out" / f"trajectory-{name}.txt", first_stamp) < 0.1


def test_a_saved_map_is_extended_but_never_overwritten(veto_map, tmp_path):
    (tmp_path / "first.clf").write_text(carmen(flaser, count=10))
    veto_map("first.clf", "-o", "first", *START)
    before = contents(tmp_path)
    status, _, (error,) = veto_map("room.clf", "--extend", "first/map.map", "-o", "first")
    assert (status, "never replaced" in error, contents(tmp_path)) == (1, True, before)
    assert veto_map("room.clf", "--extend", "first", "-o", "second", *START)[0] == 0
    first, second = (load_map(tmp_path / name / "map.yaml").grid for name in ("first", "second"))
    assert second.free.sum() > 1.2 * first.free.sum()
    assert worst_error(tmp_path / "second" / "trajectory.txt", 100) < 0.1


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["none.clf", "-o", "out"], "no such file"),
        (["trajectory.txt", "-o", "out"], "no beam"),
        (["trajectory.txt", "-o", "."], "never replaced"),
        (["room.clf", "-o", "room.clf/out"], "this is a file"),
        (["room.clf", "./room.clf", "-o", "out"], "given twice"),
        (["room.clf", "-o", "out", "--extend", "room.clf"], "not an ARIA map"),
        (["room.clf", "-o", "out", "--start-of", "a", "1", "b", "0"], "'b' is not a number"),
    ],
)
def test_mistakes_are_one_sentence_and_write_nothing(veto_map, tmp_path, arguments, cause):
    (tmp_path / "trajectory.txt").write_text("FLASER 2 0 0 0 0 0 0 0 0 1 host 1\n")
    before = contents(tmp_path)
    status, report, (error,) = veto_map(*arguments)
    assert (status, report, contents(tmp_path)) == (1, None, before)
    assert cause in error


def test_ctrl_c_leaves_all_of_the_files_or_none(veto_map, tmp_path, monkeypatch):
    def interrupting(work):
        return lambda *arguments: (os.kill(os.getpid(), signal.SIGINT), work(*arguments))

    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        monkeypatch.setattr(map_output, "write_atomic", interrupting(map_output.write_atomic))
        assert veto_map("room.clf", "-o", "late")[0] == 0
        monkeypatch.setattr(Slam, "finish", interrupting(Slam.finish))
        assert veto_map("room.clf", "-o", "early")[0] == 130
    finally:
        signal.signal(signal.SIGINT, handler)
    assert {path.name for path in (tmp_path / "late").iterdir()} == FILES
    assert not (tmp_path / "early").exists()
