"""Where a lab keeps its scene, and what is checked of it before anything starts."""

import os
from pathlib import Path

import pytest
import trimesh

from veto_bringup.lab import DEMO_LAB
from veto_bringup.lab_file import load_lab
from veto_common.errors import InputError
from veto_robit.model import model_files

ROOM = "2D-Map\nLINES\n0 0 8000 0\n8000 0 8000 6000\n8000 6000 0 6000\n0 6000 0 0\nDATA\n"


@pytest.fixture
def load(tmp_path):
    (tmp_path / "room.map").write_text(ROOM)

    def load(world="map: room.map", models=("p3dx",), other_map=None):
        robots = [
            f"  r{n}: {{model: {model}, driver: aria, port: /dev/ttyUSB{n}}}"
            for n, model in enumerate(models)
        ]
        text = "\n".join(["version: 1", f"world: {{{world}}}", "robots:", *robots])
        (tmp_path / "floor.yaml").write_text(text)
        return load_lab(tmp_path / "floor.yaml", other_map)

    return load


def test_a_scene_lives_beside_the_lab_file_or_where_that_says(load, tmp_path):
    assert load().scene == tmp_path / "floor.scene.json"
    assert load("map: room.map, scene: ours.json").scene == tmp_path / "ours.json"
    assert not [*tmp_path.glob("*.json")]
    for name, cause in (("room.map", "ends in .json"), ("none/a.json", "no such folder")):
        with pytest.raises(InputError, match=f"floor.yaml:2: .*{cause}"):
            load(f"map: room.map, scene: {name}")


def test_the_demo_and_each_other_map_have_their_own_in_the_state_folder(load, tmp_path):
    state = Path(os.environ["XDG_STATE_HOME"]) / "veto" / "scenes"
    assert load_lab(DEMO_LAB).scene == state / "demo.scene.json"
    (tmp_path / "b").mkdir()
    (tmp_path / "b" / "room.map").write_text(ROOM)
    first, again, second = (
        load("map: room.map, scene: ours.json", other_map=tmp_path / name).scene
        for name in ("room.map", "b/../room.map", "b/room.map")
    )
    assert first == again != second
    assert first.parent == state


def test_a_new_live_map_does_not_inherit_zones_from_another_frame(load, tmp_path):
    usual = tmp_path / "floor.scene.json"
    assert load("map: live, extend: room.map").scene == usual
    assert load("map: live, simulate: room.map, scene: floor.scene.json").scene == usual
    fresh = load("map: live, simulate: room.map")
    assert fresh.scene.match("floor.2*.scene.json")
    assert "empty scene" in fresh.warnings[-1]


def test_a_damaged_scene_stops_the_lab_and_a_missing_model_is_a_warning(load, tmp_path):
    scene = tmp_path / "floor.scene.json"
    scene.write_text('{\n"version": 2}')
    with pytest.raises(InputError, match=r"floor.scene.json:2: .*upgrade"):
        load()
    scene.write_text(
        '{"version": 1, "nodes": [], "assets": [{"id": "a", "name": "Piano", "size": [1, 1, 1]}]}'
    )
    assert "a.glb is missing, so 'Piano'" in load().warnings[-1]


def test_a_robots_mesh_is_checked(load, tmp_path):
    model = model_files()["p3dx"].read_text()
    (tmp_path / "p3dx.yaml").write_text(f"{model}mesh: body.glb\n")
    (tmp_path / "body.glb").write_bytes(trimesh.creation.box().export(file_type="glb"))
    assert load(models=["p3dx.yaml"]).robots[0].model.mesh == tmp_path / "body.glb"
    with pytest.raises(InputError, match=r"floor.yaml:5: two models"):
        load(models=["p3dx.yaml", "p3dx"])
    (tmp_path / "body.glb").write_text("solid body")
    with pytest.raises(InputError, match=r"body.glb: This is not a .glb"):
        load(models=["p3dx.yaml"])
