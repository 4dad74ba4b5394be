"""Objects in real pictures: the kitchen of Microsoft Research's 7-Scenes, with its given poses."""

import math
import tempfile
from pathlib import Path

import cv2
import numpy as np

from veto_common.geometry import Floats
from veto_perception.camera import Pinhole
from veto_perception.objects.agreement import Agreement
from veto_perception.objects.detector import Detector
from veto_perception.objects.furnisher import SEEN, Furnisher, Standing
from veto_perception.objects.placing import Sensed
from veto_perception.photos.photo import Shutter, take_photo

CAMERA = Pinhole(585, 585, 320, 240)
FRAME_S = 0.1
UP, FLOOR_M = np.array([0.0104, -0.8883, -0.4591]), -1.542
"""The plane of the floor, as fitted to the depth."""
LABELS = ("Chair", -1.05, 1.65), ("Chair", -0.45, 2.0), ("Chair", -0.33, 1.1), ("Table", -0.4, 1.6)
"""Model-labelled, from a plan view of the depth: all the loose furniture in the pictures."""
FOUND_M = 0.4


def recognised(folder: Path, detector: Detector) -> list[Standing]:
    """What would stand in the scene after the recording."""
    shutter, agreement, scene = Shutter(), Agreement(), dict[str, Standing]()
    with tempfile.TemporaryDirectory() as kept:
        furnisher = Furnisher(Path(kept))
        for number, path in enumerate(sorted(map(str, folder.glob("*.depth.png")))):
            pose = levelled(np.loadtxt(path.replace("depth.png", "pose.txt")))
            if not shutter.is_due(stamp := number * FRAME_S, pose):
                continue
            colour = np.asarray(cv2.imread(path.replace("depth.png", "color.jpg")), np.uint8)
            depth = np.asarray(cv2.imread(path, cv2.IMREAD_UNCHANGED)) % 65535 / 1000
            sensed = Sensed(take_photo("kinect", stamp, pose, CAMERA, colour, depth), (640, 480))
            sightings = filter(None, map(sensed.sighting, detector.detect(colour)))
            for edit in furnisher.edits(agreement.see(sensed, list(sightings)), sensed, scene):
                scene.pop(edit.id, None)
                if thing := edit.thing:
                    scene[edit.id] = Standing(edit.name, thing.kind.asset, SEEN, *thing[1:])
                furnisher.done(edit)
    return list(scene.values())


def levelled(pose: Floats) -> Floats:
    """In a frame with z up from the floor."""
    across = np.cross((0, 0, 1), UP) / np.linalg.norm(np.cross((0, 0, 1), UP))
    change = np.eye(4)
    change[:3, :3], change[2, 3] = (across, np.cross(UP, across), UP), -FLOOR_M
    return np.asarray(change @ pose)


def found_and_false(objects: list[Standing]) -> tuple[int, int]:
    left = list(objects)
    for name, x, y in LABELS:
        like = (each for each in left if each.name.startswith(name))
        if match := next((it for it in like if math.dist(it.pose[:2], (x, y)) < FOUND_M), None):
            left.remove(match)
    return len(objects) - len(left), len(left)
