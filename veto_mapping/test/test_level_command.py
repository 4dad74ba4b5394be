import json
import subprocess
import sys

import numpy as np
import pytest
from drawn_maps import image_of, save_nav2, scanned_floor
from level_checks import read_nodes
from PIL import Image

pytest.importorskip("veto_bringup")


def veto_level(folder, *arguments):
    command = [sys.executable, "-P", "-m", "veto_bringup", "level", *arguments]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=120)


def test_json_level_and_room_labels(tmp_path):
    image = image_of(scanned_floor(2).cells)
    save_nav2(tmp_path, image, free_thresh=0.25)
    result = veto_level(tmp_path, "floor.yaml", "-o", "out.glb", "--rooms", "rooms.png", "--json")
    report = json.loads(result.stdout)
    assert set(report) == {"walls", "rooms", "triangles", "pictures", "bounds"}
    assert np.allclose(report["bounds"], (1, 1, 11, 11), atol=0.25)
    nodes = read_nodes((tmp_path / "out.glb").read_bytes())
    assert report["triangles"] == sum(map(len, nodes.values()))
    with Image.open(tmp_path / "rooms.png") as labels:
        assert labels.size == image.size
        assert np.asarray(labels).max() == report["rooms"] == 4
    assert result.stderr == ""


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["floor.png", "-o", "out.glb"], "give floor.yaml"),
        (["floor.yaml", "-o", "floor.yaml"], "must end in .glb"),
        (["floor.yaml", "-o", "none/out.glb"], "no folder"),
        (["floor.yaml", "-o", "out.glb", "--rooms", "floor.png"], "never replaced"),
    ],
)
def test_mistakes_are_one_sentence_and_write_nothing(tmp_path, arguments, cause):
    save_nav2(tmp_path, image_of(scanned_floor(1).cells))
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    result = veto_level(tmp_path, *arguments)
    assert result.returncode != 0
    (line,) = result.stderr.splitlines()
    assert cause in line
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
