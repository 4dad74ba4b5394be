"""Names what the cameras see, and puts it in the scene. No robot waits for it, or trusts it."""

import contextlib
import os
import queue
import threading
import time
from collections import defaultdict
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np

from veto_common.errors import VetoError
from veto_common.geometry import Pose
from veto_common.health import Health, Level
from veto_common.merged_tracks import CAMERA_SUFFIX
from veto_common.ros import convert, topics
from veto_common.ros.map_reader import MapReader
from veto_common.ros.node import VetoNode, run_node
from veto_common.ros.tf_buffer import seconds
from veto_mapping.maps.building import OCCUPIED_FROM, Grid
from veto_mapping.nodes.grid_message import grid_from
from veto_msgs import msg
from veto_msgs.srv import EditScene
from veto_perception.backend import Bytes
from veto_perception.camera import FrameError
from veto_perception.objects.agreement import Agreement
from veto_perception.objects.detector import Detection, Detector
from veto_perception.objects.furnisher import SEEN, Edit, Furnisher, Standing
from veto_perception.objects.hub import DEFAULT_DETECTOR, files_of
from veto_perception.objects.kinds import PERSON
from veto_perception.objects.people import CameraPeople
from veto_perception.objects.placing import Sensed
from veto_perception.photos.photo import Photo, is_same_view, photo_from

NICENESS = 5
"""At 15, a machine that is otherwise busy leaves it too little to name anything in time."""
PERIOD_S = 0.1
OPERATOR = {"operator_id": "recogniser", "operator_name": "The recogniser"}
SURE_OF_A_PERSON = 0.9
CHANGED_GREY, CHANGED_SHARE = 20, 0.01


class Answer(NamedTuple):
    photo: Photo
    pixels: Bytes
    detections: list[Detection]


class Recogniser(VetoNode):
    def __init__(self) -> None:
        super().__init__("recogniser")
        source = self.setting("detector", DEFAULT_DETECTOR, "A name on the hub, or a folder's path")
        if not (folder := self.setting("folder", "", "Where it notes what it has added")):
            raise VetoError("the recogniser needs the parameter folder.")
        cv2.setNumThreads(0)
        os.nice(NICENESS)
        self._state, self._problem, self._detections = f"Loading {source}", "", 0
        self._edit_problem = ""
        self._is_ready, self._detecting = False, threading.Lock()
        self._furnisher: Furnisher | None = None
        self._agreement = Agreement()
        self._people = defaultdict[str, CameraPeople](CameraPeople)
        self._scene: dict[str, Standing] | None = None
        self._grid: Grid | None = None
        self._waiting: dict[str, Photo] = {}
        self._last: dict[str, Answer] = {}
        self._showing: set[str] = set()
        self._asked, self._answers = queue.SimpleQueue[Photo](), queue.SimpleQueue[Answer | None]()
        self._photos, self._tracks = self.inbox(topics.PHOTOS), self.inbox(topics.TRACKS)
        self._sightings = self.quiet_publisher(topics.TRACKS)
        self._editor = self.create_client(EditScene, topics.EDIT_SCENE_SERVICE)
        self.subscribe(topics.SCENE, self._on_scene)
        MapReader(self, self._on_map)
        threading.Thread(target=self._work, args=(source, Path(folder)), daemon=True).start()
        self.every(PERIOD_S, self._step)

    def health(self) -> Health:
        values = {"photos": self._detections, "candidates": len(self._agreement.candidates)}
        if problem := self._problem or self._edit_problem:
            return Health(Level.ERROR if self._problem else Level.WARN, problem, values)
        return Health(Level.OK, self._state, values)

    def close(self) -> None:
        """A process that ends in the middle of ONNX Runtime's work aborts."""
        self._detecting.acquire()

    def _work(self, source: str, folder: Path) -> None:
        """On a thread of its own."""

        def report(share: float) -> None:
            self._state = f"Downloading {source}: {share:.0%}"

        try:
            self._furnisher = Furnisher(folder)
            files = files_of(source, report)
            with self._detecting:
                detector = Detector(files)
        except VetoError as error:
            self._problem = f"No objects are recognised: {error}"
            self.log.error(self._problem)
            return
        self._state, self._is_ready = f"Recognising with {source}", True
        while True:
            photo = self._asked.get()
            try:
                with self._detecting:
                    pixels = photo.pixels()
                    self._answers.put(Answer(photo, pixels, detector.detect(pixels)))
            except FrameError:
                self._answers.put(None)

    def _on_scene(self, scene: Any) -> None:
        self._scene = {
            each.id: Standing(
                *(each.name, each.asset, each.status, Pose(each.x, each.y, each.yaw), each.z),
                tuple(side * each.scale for side in each.size),
            )
            for each in scene.objects
        }

    def _on_map(self, message: Any) -> None:
        with contextlib.suppress(VetoError):
            self._grid = grid_from(message)

    def _step(self) -> None:
        now = time.monotonic()
        for tracks in self._tracks.drain():
            if tracks.robot in self._people:
                self._people[tracks.robot].hear(tracks, seconds(tracks.stamp), now)
        for message in self._photos.drain():
            with contextlib.suppress(FrameError):
                self._offer(photo_from(message.data.tobytes()), now)
        if not self._answers.empty():
            self._is_ready = True
            if answer := self._answers.get():
                with contextlib.suppress(FrameError):
                    self._take(answer, now)
        if self._is_ready and self._waiting:
            self._is_ready = False
            # Cameras take turns: the one that has waited longest is first.
            self._asked.put(self._waiting.pop(next(iter(self._waiting))))
        self._show_people(now)

    def _offer(self, photo: Photo, now: float) -> None:
        people, last = self._people[photo.robot], self._last.get(photo.robot)
        is_same = last and is_same_view(photo.pose, last.photo.pose) and not people.is_undecided
        if last and is_same and not _differ(photo.pixels(), last.pixels):
            people.see_the_same(now)
        else:
            self._waiting[photo.robot] = photo

    def _take(self, answer: Answer, now: float) -> None:
        photo, pixels, detections = self._last[answer.photo.robot] = answer
        self._detections += 1
        sensed = Sensed(photo, (pixels.shape[1], pixels.shape[0]))
        found = [(each, it) for each in detections if (it := sensed.sighting(each))]
        people = [
            sighting.place
            for detection, sighting in found
            if sighting.kind is PERSON and detection.score > SURE_OF_A_PERSON
            if not self._is_on_a_wall(sighting.points)
        ]
        self._people[photo.robot].see(people, photo.stamp, now)
        agreed = self._agreement.see(sensed, [it for _, it in found if it.kind is not PERSON])
        if self._furnisher and self._scene is not None and self._editor.service_is_ready():
            for edit in self._furnisher.edits(agreed, sensed, self._scene):
                self._send(edit, self._furnisher, edit.id in self._scene)

    def _is_on_a_wall(self, points: Any) -> bool:
        """As someone on a poster is."""
        if not self._grid:
            return False
        around = [points + step for step in ((0, 0), (0.08, 0), (-0.08, 0), (0, 0.08), (0, -0.08))]
        cells = np.max([self._grid.values_at(each) for each in around], axis=0)
        return bool((cells >= OCCUPIED_FROM).mean() > 0.6)

    def _send(self, edit: Edit, furnisher: Furnisher, exists: bool) -> None:
        changes = [msg.SceneChange(action="remove", node=msg.SceneNode(id=edit.id))] * exists
        if thing := edit.thing:
            node = msg.SceneNode(id=edit.id, kind="object", name=edit.name, status=SEEN)
            node.x, node.y, node.yaw, node.z = (float(each) for each in (*thing.pose, thing.z))
            node.asset, node.size = thing.kind.asset, [max(round(s, 2), 0.02) for s in thing.size]
            changes.append(msg.SceneChange(action="add", node=node))

        def on_answer(answered: Any) -> None:
            self._edit_problem = answered.result().reason
            try:
                if answered.result().ok:
                    furnisher.done(edit)
            except VetoError as error:
                self._edit_problem = f"Deleted objects may come back: {error}"

        request = EditScene.Request(action="edit", changes=changes, **OPERATOR)
        self._editor.call_async(request).add_done_callback(on_answer)

    def _show_people(self, now: float) -> None:
        for robot, people in self._people.items():
            if len(rows := people.rows(now)) or robot in self._showing:
                (self._showing.add if len(rows) else self._showing.discard)(robot)
                tracks = msg.Tracks(stamp=self.stamp(), robot=robot + CAMERA_SUFFIX)
                tracks.ids = tracks.people = list(range(len(rows)))
                tracks.rows = convert.float_array(rows)
                self._sightings.publish(tracks)


def _differ(one: Bytes, other: Bytes) -> bool:
    small = (cv2.resize(each, (40, 30), interpolation=cv2.INTER_AREA) for each in (one, other))
    return bool((cv2.absdiff(*small).max(axis=2) > CHANGED_GREY).mean() > CHANGED_SHARE)


def main() -> int:
    return run_node(Recogniser)
