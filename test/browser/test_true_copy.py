"""One pass through the office leaves its posters and its table in the level, and they are kept."""

import json
import shutil

import pytest
import trimesh

from veto_bringup.demos import DEMO_MAP
from veto_common.ros import topics

LAB = """version: 1
world:
  map: office.map
  tables: [[5.6, 6.1, 6.5, 7.9]]
  posters: {ROBOT LAB: [9.4, 5.0]}
robots:
  piper: {model: peoplebot, driver: aria, port: sim, start: [3.4, 7.0, 0.0]}
  rosie: {model: patrolbot, driver: aria, port: sim, start: [5.5, 5.0, 0.0]}
reconstruction:
  cameras: {piper: CAMERA, rosie: colour}
viewer: {port: 0}
safety: {command_timeout: 2, max_command_age: 5, full_speed_delay: 5, sensor_timeout: 5}
"""


def sees_the_table(lab):
    news = lab.ros.messages(topics.OVERHANGS)
    return any(each.robot == "piper" and len(each.points) > 300 for each in news[-4:])


def shows_it_all(open_page, lab):
    viewer = open_page(lab.url.replace("#", "?name=Ada&quality=low#"))
    viewer.until("window.veto?.surfaces.triangles > 500 && veto.pictures.shown > 3")
    assert viewer.read("veto.pictures.textureBytes") < 100e6
    viewer.page.close()


@pytest.fixture(scope="module")
def folder(tmp_path_factory, start_lab, wait_until, veto):
    """Of a lab that has ended, in which rosie's ordinary camera has passed the poster."""
    folder = tmp_path_factory.mktemp("copy")
    shutil.copy(DEMO_MAP, folder)
    (folder / "lab.yaml").write_text(LAB.replace("CAMERA", "depth"))
    lab = start_lab(["up", folder / "lab.yaml", "--record", folder / "bag"])
    wait_until(lambda: sees_the_table(lab), "the table", 180)
    done = veto("drive", lab.url, "rosie", "--goto", 7.8, 5.0)
    assert done.returncode == 0, done.stderr
    wait_until(lambda: len(list(folder.glob("*.seen/photos/*.photo"))) > 2, "photos")
    assert lab.close() == 0
    return folder


def test_after_a_restart_the_gate_knows_the_table_that_no_camera_sees(
    folder, start_lab, open_page, wait_until
):
    (folder / "again.yaml").write_text(LAB.replace("CAMERA", "{colour: unused}"))
    lab = start_lab(["up", folder / "again.yaml"])
    wait_until(lambda: sees_the_table(lab), "the table")
    shows_it_all(open_page, lab)
    assert lab.close() == 0


def test_a_replay_shows_the_surface_and_the_pictures(folder, start_lab, open_page):
    replay = start_lab(["replay", folder / "bag", "--port", 0, "--no-open"])
    shows_it_all(open_page, replay)
    assert replay.close() == 0


def pictures_in(glb):
    scene = trimesh.load_scene(glb)
    return [name for name in scene.graph.nodes_geometry if name.startswith("pictures")]


def test_veto_level_exports_the_pictures(folder, veto):
    done = veto("level", folder / "office.map", "-o", folder / "level.glb", "--json")
    assert json.loads(done.stdout)["pictures"] > 3, done.stderr
    assert pictures_in(folder / "level.glb")


def test_veto_map_paints_the_pictures_of_a_bag(folder, veto):
    done = veto("map", folder / "bag", "-o", folder / "new")
    assert done.returncode == 0, done.stderr
    assert pictures_in(folder / "new" / "level.glb"), done.stderr
    assert list(folder.glob("new/*.seen/photos/*.photo"))
