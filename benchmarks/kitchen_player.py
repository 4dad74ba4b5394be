"""Plays the kitchen's photos to a lab over and over, and notes when each object is in the scene."""

import array
import json
import sys
import time
from pathlib import Path
from typing import Any

from benchmarks.harness import data_folder
from benchmarks.kitchen import photos_in
from veto_common.geometry import Pose
from veto_common.health import Health, Level
from veto_common.ros import topics
from veto_common.ros.node import VetoNode, run_node
from veto_perception.photos.photo import SHORTEST_GAP_S, Photo, encoded


class Player(VetoNode):
    """It begins once a robot is being driven and the detector is ready."""

    def __init__(self) -> None:
        super().__init__("player")
        self._all, self._left = photos_in(data_folder() / "rgbd"), list[Photo]()
        self._began = self._round_began = 0.0
        self._place, self._is_ready = Pose(), False
        self._appeared: dict[str, tuple[str, float, float, float]] = {}
        self._photos, self._reports = self.publisher(topics.PHOTOS), self.inbox(topics.DIAGNOSTICS)
        self._telemetry = self.inbox(topics.TELEMETRY)
        self.subscribe(topics.SCENE, self._on_scene)
        self.every(0.05, self._step)

    def health(self) -> Health:
        return Health(Level.OK, "Playing")

    def _step(self) -> None:
        now = time.monotonic()
        if not self._began:
            reports = (each for report in self._reports.drain() for each in report.status)
            self._is_ready |= any(each.message.startswith("Recognising") for each in reports)
            turning = [it.state for it in self._telemetry.drain() if abs(it.state.angular) > 0.1]
            if self._is_ready and turning:
                self._began, self._place = now, Pose(turning[0].x, turning[0].y)
            return
        if not self._left:
            self._left, self._round_began = list(self._all), now
        if now - self._round_began >= self._left[0].stamp + SHORTEST_GAP_S:
            photo = self._left.pop(0).moved(self._place)
            self._photos.publish(topics.PHOTOS.type(data=array.array("B", encoded(photo))))

    def _on_scene(self, scene: Any) -> None:
        seconds = time.monotonic() - self._began - SHORTEST_GAP_S
        for each in scene.objects:
            x, y = each.x - self._place.x, each.y - self._place.y
            self._appeared.setdefault(each.id, (each.name, x, y, seconds))
        Path(sys.argv[1]).write_text(json.dumps(list(self._appeared.values())))


if __name__ == "__main__":
    sys.exit(run_node(Player))
