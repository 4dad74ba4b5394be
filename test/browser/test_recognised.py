"""A recognised object stands in the level, and an operator confirms, renames and visits it."""

import array
import time

import camera_scenes as scenes
import pytest
from editing import Desk, as_operator, nodes
from made_detector import write_detector

from veto_common.geometry import Pose
from veto_common.ros import topics
from veto_perception.photos.photo import encoded

ROSIE = "rosie: {model: patrolbot, driver: aria, port: sim"
LOBBY = Pose(5.0, 5.2)
"""Where the photos' own room lies in the office."""


def with_detector(office_lab, folder):
    text = office_lab().replace(ROSIE, ROSIE + ", start: [4.0, 5.0, 0]")
    # No camera has this topic, so that the only photos are the test's.
    cameras = "{piper: {colour: unused}}"
    return f"{text}reconstruction: {{cameras: {cameras}, pictures: false, detector: {folder}}}\n"


@pytest.fixture(scope="module")
def lab(start_lab, office_lab, tmp_path_factory):
    return start_lab(with_detector(office_lab, write_detector(tmp_path_factory.mktemp("model"))))


def test_it_appears_is_renamed_and_visited_and_once_deleted_stays_away(
    lab, open_viewer, wait_until
):
    photos = lab.ros.node.create_publisher(
        topics.PHOTOS.type, topics.PHOTOS.name, topics.PHOTOS.qos
    )
    views = [scenes.camera_at(-0.6, y) for y in (-0.3, -0.1, 0.1, 0.3)]

    def show():
        views.append(view := views.pop(0))
        photo = scenes.photo_at(view, time.time()).moved(LOBBY)
        photos.publish(topics.PHOTOS.type(data=array.array("B", encoded(photo))))

    def detections():
        every = (it for report in reversed(reports) for it in report.status)
        status = next(it for it in every if "recogniser" in it.name)
        return int(next(it.value for it in status.values if it.key == "photos"))

    reports, viewer = lab.ros.messages(topics.DIAGNOSTICS), open_viewer(size=(960, 540))
    viewer.until_while("veto.editor.objects == 1", show)
    desk, found = Desk(viewer), nodes(viewer)["Laptop"]
    assert (found["x"], found["y"], found["status"]) == (
        pytest.approx(6.2, abs=0.1),
        pytest.approx(5.2, abs=0.1),
        "seen",
    )
    viewer.until("veto.editor.named == 1")
    desk.click(found["x"], found["y"], 0.7)
    desk.push("Confirm")
    desk.type("Name", "Ada's laptop")
    assert nodes(viewer)["Ada's laptop"]["status"] == "confirmed"

    async def visit(client):
        await client.until(lambda: any("Ada" in it.name for it in client.world.places), "it", 60)
        await client.take("rosie")
        await client.go_to("rosie", "ada's laptop")

    as_operator(lab, visit)
    assert lab.true_pose("rosie")[:2] == pytest.approx((5.25, 5.2), abs=0.35)

    desk.push("Delete")
    later = detections() + 12
    wait_until(lambda: show() or detections() > later, "more photos")
    assert nodes(viewer) == {}


def test_with_a_bad_detector_and_a_bad_scan_the_lab_runs_on(
    start_lab, office_lab, tmp_path, wait_until, veto
):
    (write_detector(tmp_path) / "model.onnx").write_text("<html>")
    (tmp_path / "lobby.glb").write_text("<html>")
    text = with_detector(office_lab, tmp_path)
    lab = start_lab(text.replace("world:\n", f"world:\n  scan: {tmp_path / 'lobby.glb'}\n"))
    for words in ("model.onnx: this is no detector that VETO runs", "lobby.glb: this is no GLB"):
        wait_until(lambda: words in lab.log, words)  # noqa: B023
    done = veto("drive", lab.url, "rosie", "--goto", 5.0, 5.0)
    assert done.returncode == 0, done.stderr
