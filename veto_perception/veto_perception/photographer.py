"""Sends the painter and the recogniser a photo whenever a camera's view is new."""

import array
import contextlib
from collections import defaultdict, deque
from collections.abc import Sequence
from typing import Any

import numpy as np

from veto_common.geometry import Floats, Pose
from veto_common.merged_tracks import Person
from veto_common.ros import convert, topics
from veto_common.ros.node import VetoNode
from veto_common.ros.tf_buffer import TfBuffer, TransformError, seconds
from veto_perception.backend import Backend
from veto_perception.camera_feed import Look
from veto_perception.photos.photo import NO_POINTS, encoded, take_photo

WITHIN_M, CELL_M = 6.0, 0.04
SCANS_KEPT, SAME_MOMENT_S = 8, 0.5
LATE_S = 0.25
"""A picture is about this much older than the news of where people are."""


class Photographer:
    def __init__(self, node: VetoNode, backend: Backend, tf: TfBuffer) -> None:
        self._backend, self._tf = backend, tf
        self._photos = node.publisher(topics.PHOTOS)
        self._scans = defaultdict[str, deque[Any]](lambda: deque(maxlen=SCANS_KEPT))

    @property
    def is_wanted(self) -> bool:
        return bool(self._photos.get_subscription_count())

    def hear(self, telemetry: Any) -> None:
        self._scans[telemetry.state.name].append(telemetry)

    def take(
        self, robot: str, look: Look, people: Sequence[Person], robots: Sequence[Pose]
    ) -> None:
        if not look.picture:
            return
        colour, camera = look.picture
        places = [pose[:2] for pose in robots]
        for ago in (0, LATE_S):
            places += [(each.x - each.vx * ago, each.y - each.vy * ago) for each in people]
        others = np.reshape(places, (-1, 2))
        photo = take_photo(
            robot,
            look.stamp,
            look.pose,
            camera,
            colour,
            self._backend.download(look.frame.depth) if look.frame else None,
            self._hits(robot, look.stamp),
            others[np.hypot(*(others - look.pose[:2, 3]).T) < 2 * WITHIN_M],
            noise=look.frame.noise if look.frame else 0.0,
            speed=look.speed,
            turn_rate=look.turn_rate,
        )
        self._photos.publish(topics.PHOTOS.type(data=array.array("B", encoded(photo))))

    def _hits(self, robot: str, stamp: float) -> Floats:
        """In the map, of the scan that is nearest in time."""
        scans = [(abs(seconds(each.stamp) - stamp), each) for each in self._scans[robot]]
        gap, scan = min(scans, key=lambda each: each[0], default=(np.inf, None))
        if scan is not None and gap < SAME_MOMENT_S and np.isfinite(scan.odom).all():
            with contextlib.suppress(TransformError):
                base = self._tf.lookup("map", f"{robot}/odom", stamp).pose.compose(Pose(*scan.odom))
                hits = np.vstack([convert.fan_from(fan).hits(WITHIN_M) for fan in scan.lasers])
                firsts = np.unique(np.floor(hits / CELL_M), axis=0, return_index=True)[1]
                return base.apply(hits[np.sort(firsts)])
        return NO_POINTS
