"""From a detector's boxes to objects in the scene."""

import hashlib
import json
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import camera_scenes as scenes
import numpy as np
import pytest
from made_detector import write_detector

from veto_common.errors import InputError
from veto_perception.objects import hub
from veto_perception.objects.agreement import Agreement
from veto_perception.objects.detector import Detection, Detector
from veto_perception.objects.furnisher import SEEN, Furnisher, Standing
from veto_perception.objects.people import CameraPeople
from veto_perception.objects.placing import Sensed

SIZE = scenes.WIDTH, scenes.HEIGHT
VIEWS = [scenes.camera_at(-0.6, y) for y in (-0.3, -0.1, 0.1, 0.3)]


@pytest.fixture(scope="module")
def detector(tmp_path_factory):
    return Detector(hub.files_of(str(write_detector(tmp_path_factory.mktemp("model")))))


class Lab:
    def __init__(self, folder, detector, scene=None):
        self.scene, self._detector = scene or {}, detector
        self._agreement, self._furnisher = Agreement(), Furnisher(folder)

    def look(self, views, has_box=True):
        for pose in views:
            photo = scenes.photo_at(pose, has_box=has_box)
            sensed = Sensed(photo, SIZE)
            sightings = filter(None, map(sensed.sighting, self._detector.detect(photo.pixels())))
            agreed = self._agreement.see(sensed, list(sightings))
            for edit in self._furnisher.edits(agreed, sensed, self.scene):
                self.scene.pop(edit.id, None)
                if thing := edit.thing:
                    self.scene[edit.id] = Standing(edit.name, thing.kind.asset, SEEN, *thing[1:])
                self._furnisher.done(edit)
        return list(self.scene.values())


def test_an_object_appears_after_three_views_in_its_place_and_size(tmp_path, detector):
    lab = Lab(tmp_path, detector)
    assert lab.look([VIEWS[0]] * 6) == [], "one view is one view, however long it lasts"
    assert lab.look(VIEWS[1:2]) == []
    (found,) = lab.look(VIEWS[2:])
    assert (found.name, found.asset) == ("Laptop", "screen")
    assert (*found.pose[:2], found.z) == pytest.approx((1.2, 0, 0.6), abs=0.08)
    assert found.size == pytest.approx((0.4, 0.6, 0.2), abs=0.1)


def test_what_an_operator_deleted_stays_away_after_a_restart(tmp_path, detector):
    assert Lab(tmp_path, detector).look(VIEWS)
    assert Lab(tmp_path, detector).look(VIEWS) == []


@pytest.mark.parametrize(("status", "count"), [(SEEN, 0), ("confirmed", 1)])
def test_what_was_taken_away_goes_unless_it_was_confirmed(tmp_path, detector, status, count):
    lab = Lab(tmp_path, detector)
    lab.look(VIEWS)
    lab.scene = {key: each._replace(status=status) for key, each in lab.scene.items()}
    assert len(lab.look(VIEWS * 2)) == 1
    assert len(lab.look(VIEWS * 2, has_box=False)) == count


def test_without_depth_the_laser_places_what_stands_on_the_floor():
    legs = np.column_stack((np.full(9, 1.5), np.linspace(-0.2, 0.2, 9)))
    wall = np.column_stack((np.full(60, 4.0), np.linspace(-1.2, 1.2, 60)))
    pose = scenes.camera_at(-1.0)
    sensed = Sensed(scenes.photo_at(pose, has_depth=False, hits=np.vstack((legs, wall))), SIZE)
    columns, rows, _ = sensed.projected(np.array([(1.5, 0.25, 0.9), (1.5, -0.25, 0.0)]))
    box = columns[0], rows[0], columns[1], rows[1]
    chair = sensed.sighting(Detection("chair", 0.9, box))
    assert (*chair.place, chair.top, chair.width) == pytest.approx((1.5, 0, 0.9, 0.5), abs=0.08)
    assert sensed.sighting(Detection("microwave", 0.9, box)) is None
    assert sensed.sighting(Detection("giraffe", 0.9, box)) is None


def test_the_camera_vouches_for_a_track_and_sees_who_stands_still():
    people = CameraPeople()
    people.hear(SimpleNamespace(ids=[7], rows=[2, 0, 1, 0, 0.2]), stamp=10.0, now=0.0)
    people.hear(SimpleNamespace(ids=[7], rows=[3, 0, 1, 0, 0.2]), stamp=11.0, now=1.0)
    people.see([np.array([2.1, 0]), np.array([5.0, 5.0])], stamp=10.0, now=1.0)
    assert people.rows(1.0)[:, :2].tolist() == [[3, 0]], "where the walker is by now"
    people.see([np.array([5.0, 5.1])], stamp=11.0, now=1.2)
    assert people.rows(1.2)[:, :2].tolist() == [[3, 0], [5, 5.1]]
    assert not len(people.rows(10.0))


@pytest.mark.parametrize(
    ("name", "data", "words"),
    [
        ("model.onnx", b"not a model", "model.onnx: this is no detector that VETO runs"),
        ("config.json", b"{", "config.json: this is no detector's configuration"),
        ("config.json", b'{"id2label": {}}', "no detector"),
        ("preprocessor_config.json", b'{"size": {"width": 99999}}', "<= 1600"),
        ("model.onnx", None, "it needs config.json"),
    ],
)
def test_a_bad_detector_is_refused(tmp_path, name, data, words):
    file = write_detector(tmp_path) / name
    file.unlink() if data is None else file.write_bytes(data)
    with pytest.raises(InputError, match=words):
        Detector(hub.files_of(str(tmp_path)))


def test_a_detector_that_is_too_large_is_refused_unread(tmp_path):
    os.truncate(write_detector(tmp_path) / "model.onnx", hub.LARGEST_BYTES + 1)
    with pytest.raises(InputError, match="over the limit of 1000 MB"):
        hub.files_of(str(tmp_path))


def hub_serving(folder):
    class Hub(BaseHTTPRequestHandler):
        def do_HEAD(self):
            files = {f"/lab/red/resolve/main/{it.name}": it.read_bytes() for it in folder.iterdir()}
            listing = [{"rfilename": it.name} for it in folder.iterdir()]
            files["/api/models/lab/red"] = json.dumps({"id": "red", "siblings": listing}).encode()
            body = files.get(self.path.partition("?")[0].replace("0" * 40, "main"), b"")
            self.send_response(200 if body else 404)
            self.send_header("Content-Length", str(len(body)))
            self.send_header("ETag", hashlib.sha256(body).hexdigest())
            self.send_header("X-Repo-Commit", "0" * 40)
            self.send_header("X-Error-Code", "" if body else "RepoNotFound")
            self.end_headers()
            return body

        def do_GET(self):
            self.wfile.write(self.do_HEAD())

    return ThreadingHTTPServer(("127.0.0.1", 0), Hub)


def test_a_model_is_downloaded_by_name_with_its_progress_and_then_needs_no_hub(tmp_path):
    script = "import sys; from veto_perception.objects.hub import files_of\n"
    script += "print(files_of(sys.argv[1], print).weights.name)"

    def fetch(name):
        own = {"HF_HOME": str(tmp_path), "HF_ENDPOINT": address, "NO_PROXY": "127.0.0.1"}
        command = sys.executable, "-c", script, name
        return subprocess.run(command, env=os.environ | own, capture_output=True, text=True)

    with hub_serving(write_detector(tmp_path / "served")) as server:
        address = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        first, missing = fetch("lab/red"), fetch("lab/blue")
        server.shutdown()
    assert first.stdout.split()[-2:] == ["1.0", "model.onnx"], first.stderr
    assert "the hub has no model 'lab/blue'" in missing.stderr
    assert fetch("lab/red").stdout == "model.onnx\n"
    assert "lab/green cannot be downloaded" in fetch("lab/green").stderr


def test_the_runtime_makes_no_identifier_for_reports_to_its_makers(tmp_path):
    script = "import sys; from veto_perception.objects import detector, hub\n"
    script += "detector.Detector(hub.files_of(sys.argv[1]))"
    (home := tmp_path / "home").mkdir()
    own = {"HOME": str(home), "XDG_CACHE_HOME": str(home), "ORT_DISABLE_TELEMETRY": "0"}
    command = sys.executable, "-c", script, write_detector(tmp_path / "model")
    subprocess.run(command, env=os.environ | own, check=True)
    assert list(home.iterdir()) == []
