"""An operator mends the map, at a desk and in a headset, and the planner and the gate follow."""

import shutil

import numpy as np
import pytest
import vr_actions as vr
from editing import Desk, nodes, with_empty_scene

from veto_bringup.demos import DEMO_MAP
from veto_common.ros import topics
from veto_mapping.nodes.grid_message import grid_from
from veto_teleop_vr.client import LabError

ROSIE = "rosie: {model: patrolbot, driver: aria, port: sim"
PLANT = 9.05, 6.3


@pytest.fixture(scope="module")
def map_file(tmp_path_factory):
    return shutil.copy(DEMO_MAP, tmp_path_factory.mktemp("map") / "office.map")


@pytest.fixture(scope="module")
def lab(start_lab, office_lab, map_file):
    text = office_lab().replace(ROSIE, ROSIE + ", start: [4.0, 5.4, 0]")
    return start_lab(text.replace(str(DEMO_MAP), str(map_file)))


@pytest.fixture
def script(lab):
    return with_empty_scene(lab)


def is_taken(lab, x, y):
    around = np.add(np.mgrid[-0.3:0.3:25j, -0.3:0.3:25j].reshape(2, -1).T, (x, y))
    return grid_from(lab.newest(topics.MAP)).values_at(around).max() > 50


def test_a_ghost_is_erased_and_rooms_are_split_named_and_joined_all_with_undo(
    lab, script, open_viewer, wait_until, map_file
):
    viewer = open_viewer(size=(960, 540))
    desk = Desk(viewer, view="3")

    def draw(tool, *points):
        desk.push(tool)
        viewer.let_pass("veto.frames", 1)
        for point in points:
            desk.click(*point)

    count = len(viewer.until("veto.rooms.length && veto.rooms"))
    assert (is_taken(lab, *PLANT), is_taken(lab, 3, 8)) == (True, False)
    desk.push("Map")
    draw("Erase", (8.2, 5.7), (9.35, 5.7), (9.35, 7), (8.2, 7), (8.2, 5.7))
    draw("Wall", (2, 8), (4.5, 8))
    wait_until(lambda: is_taken(lab, 3, 8) and not is_taken(lab, 8.8, 6.3), "the mended map")
    draw("Split room", (5.6, 12.5), (5.6, 15.6))
    viewer.until(f"veto.rooms.length == {count + 1}")
    draw("Name room", (3, 13.6))
    desk.keys.type("Store\n")
    viewer.until("veto.rooms.includes('Store')")
    draw("Join rooms", (11, 2.7), (14.5, 2.7))
    viewer.until(f"veto.rooms.length == {count}")
    assert len(nodes(viewer)) == 5

    while nodes(viewer):
        revision = viewer.read("veto.editor.revision")
        desk.push("Undo")
        viewer.until(f"veto.editor.revision > {revision}")
    viewer.until("!veto.rooms.includes('Store') && veto.rooms.includes('Office 2')")
    wait_until(lambda: is_taken(lab, 8.8, 6.3) and not is_taken(lab, 3, 8), "the first map")
    assert map_file.read_bytes() == DEMO_MAP.read_bytes()


def test_glass_drawn_in_a_headset_stops_the_robot_and_is_driven_round(
    lab, script, open_viewer, wait_until
):
    headset = open_viewer(device="headset", size=(320, 160))
    headset.pick("rosie")
    vr.enter_vr(headset)
    vr.choose(headset, "Edit", "Edit the scene", close=False)
    vr.choose(headset, "Edit", "Mend the map", close=False)
    vr.choose(headset, "Edit", "Glass")
    for end in ((5.6, 4.7), (5.6, 6.2)):
        vr.click_on(headset, vr.in_room(headset, *end))
    headset.until("veto.panes == 1")
    headset.page.close()

    viewer = open_viewer(size=(960, 540))
    viewer.take("rosie")
    renew = viewer.hold_key("w")
    wait_until(lambda: renew() or viewer.shows("#hud", "Blocked: pane of glass"), "the hold")
    assert 0.2 < 5.6 - lab.true_pose("rosie").x < 1.0
    viewer.page.close()
    wait_until(lambda: not any(it.driver_id for it in lab.newest(topics.ROSTER).robots), "no lease")

    async def go(client):
        await client.take("rosie")
        with pytest.raises(LabError, match="drawn wall"):
            await client.go_to("rosie", 5.6, 5.4)
        await client.go_to("rosie", 7.0, 5.4)

    poses = lab.ros.messages(topics.GROUND_TRUTH.of("rosie"))
    script(go)
    crossing = min((each.pose.position for each in poses), key=lambda at: abs(at.x - 5.6))
    assert not 4.5 < crossing.y < 6.4
    assert lab.true_pose("rosie").x > 6.5
