"""The demo's table: it appears in the level, stops a tall robot, and is driven round."""

import pytest

from veto_bringup.demos import DEMO_3D_LAB, DEMO_MAP
from veto_common.ros import topics

PATIENT = "{command_timeout: 2, max_command_age: 5, full_speed_delay: 5, sensor_timeout: 5}"
TABLE_X = 5.6


@pytest.fixture(scope="module")
def lab(start_lab):
    text = DEMO_3D_LAB.read_text().replace("office.map", str(DEMO_MAP)).replace("8443", "0")
    text = text.replace("people: 3", "people: 0")
    return start_lab(f"{text}safety: {PATIENT}\n")


def test_the_table_appears_and_stops_the_robot(lab, open_viewer, wait_until):
    reports, news = lab.ros.messages(topics.DIAGNOSTICS), lab.ros.messages(topics.OVERHANGS)
    wait_until(
        lambda: any(m.robot == "piper" and len(m.points) > 300 for m in news[-4:]), "it", 180
    )
    viewer = open_viewer()
    viewer.until("veto.surfaces.triangles > 500")
    viewer.take("piper")
    renew = viewer.hold_key("w")
    wait_until(
        lambda: renew() or viewer.shows("#hud", "Blocked: the camera saw something"), "the hold"
    )
    assert 0.3 < TABLE_X - lab.true_pose("piper").x < 1.2
    assert (lab.newest(topics.CONTACTS.of("piper")).data, viewer.read("veto.spheres") > 3) == (
        0,
        True,
    )
    assert lab.newest(topics.VISUAL_ODOM.of("piper")).header.frame_id == "piper/visual_odom"
    status = next(s for m in reversed(reports) for s in m.status if "reconstructor" in s.name)
    values = {each.key: each.value for each in status.values}
    assert (values["back end"][:3] in ("CPU", "CUD"), int(values["rosie.frames"]) > 0) == (
        True,
        True,
    )


def test_the_planner_leads_round_it(lab, veto, wait_until):
    def is_free():
        return not any(entry.driver_id for entry in lab.newest(topics.ROSTER).robots)

    wait_until(is_free, "the lease to end")
    done = veto("drive", lab.url, "piper", "--goto", 7.4, 7.0)
    assert done.returncode == 0, done.stderr
    assert (lab.true_pose("piper").x > 7, lab.newest(topics.CONTACTS.of("piper")).data) == (True, 0)
