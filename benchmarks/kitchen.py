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
from veto_perception.objects.placing import Sensed, Sighting
from veto_perception.photos.photo import Photo, Shutter, take_photo

CAMERA = Pinhole(585, 585, 320, 240)
FRAME_S = 0.1
UP, FLOOR_M = np.array([0.0104, -0.8883, -0.4591]), -1.542
"""The plane of the floor, as fitted to the depth."""
LABELS = ("Chair", -1.05, 1.65), ("Chair", -0.45, 2.0), ("Chair", -0.33, 1.1), ("Table", -0.4, 1.6)
"""Model-labelled, from a plan view of the depth: all the loose furniture in the pictures."""
FOUND_M = 0.4

Look = tuple[Sensed, list[Sighting]]


def photos_in(folder: Path) -> list[Photo]:
    """Those that a lab would take. Their stamps count from the first."""
    shutter, photos = Shutter(), []
    for number, path in enumerate(sorted(map(str, folder.glob("*.depth.png")))):
        pose = levelled(np.loadtxt(path.replace("depth.png", "pose.txt")))
        if shutter.is_due(stamp := number * FRAME_S, pose):
            colour = np.asarray(cv2.imread(path.replace("depth.png", "color.jpg")), np.uint8)
            depth = np.asarray(cv2.imread(path, cv2.IMREAD_UNCHANGED)) % 65535 / 1000
            photos.append(take_photo("kinect", stamp, pose, CAMERA, colour, depth))
    return photos


def sighted(photos: list[Photo], detector: Detector) -> list[Look]:
    looks = []
    for photo in photos:
        sensed, detections = Sensed(photo, (640, 480)), detector.detect(photo.pixels())
        looks.append((sensed, list(filter(None, map(sensed.sighting, detections)))))
    return looks


def recognised(looks: list[Look]) -> list[Standing]:
    """What would stand in the scene after the recording."""
    agreement, scene = Agreement(), dict[str, Standing]()
    with tempfile.TemporaryDirectory() as kept:
        furnisher = Furnisher(Path(kept))
        for sensed, sightings in looks:
            for edit in furnisher.edits(agreement.see(sensed, sightings), sensed, scene):
                scene.pop(edit.id, None)
                if thing := edit.thing:
                    scene[edit.id] = Standing(edit.name, thing.kind.asset, SEEN, *thing[1:])
                furnisher.done(edit)
    return list(scene.values())


def first_sight(looks: list[Look], name: str, x: float, y: float) -> float | None:
    """The stamp of the first photo in which the detector names it."""
    for sensed, sightings in looks:
        for each in sightings:
            is_near = math.dist(each.place, (x, y)) < FOUND_M + each.width / 3
            if is_near and name.startswith(each.kind.name):
                return sensed.photo.stamp
    return None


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
