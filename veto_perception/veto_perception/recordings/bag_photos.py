"""Photos from the cameras of a bag, placed by the trajectory that mapping it gave."""

import bisect
import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

import numpy as np

from veto_bags import decode
from veto_bags.files import bag_files
from veto_bags.formats.packed import BrokenDataError
from veto_bags.formats.records import TopicInfo
from veto_bags.indexed import Bag, own_files
from veto_bags.survey import Moment, Survey, Track, open_spool
from veto_bags.upgrade import decoded
from veto_common.geometry import Floats, Pose
from veto_common.readings import Fan
from veto_common.ros.tf_buffer import frame_name, seconds
from veto_perception.camera import FrameError, matrix_of, mount_of
from veto_perception.camera_setup import DRIVER_DELAY_S
from veto_perception.devices import choose_backend
from veto_perception.photos.photo import Photo, Shutter, take_photo
from veto_perception.recordings.bags import INFO, PICTURES, between, messages_in
from veto_perception.rig import Rig, Streams

NOT_COLOUR = ("depth", "right", "infra", "/ir/", "thermal", "disparity", "confidence")
PAN_TILT = "sensor_msgs/JointState"
CAMERAS_TOPIC = "/veto/cameras"
LONGEST_GAP_S, SCAN_GAP_S = 0.6, 0.2
HITS_WITHIN_M = 6.0


class Way:
    """One robot's poses, and now and then what its laser hit."""

    def __init__(self) -> None:
        self.poses: list[tuple[float, Pose]] = []
        self._scans: list[tuple[float, Any]] = []

    def note_scan(self, stamp: float, fan: Fan) -> None:
        if not self._scans or stamp - self._scans[-1][0] >= SCAN_GAP_S:
            self._scans.append((stamp, fan.hits(HITS_WITHIN_M).astype(np.float16)))

    def at(self, stamp: float) -> tuple[Pose, float, float] | None:
        """The pose, the speed and the rate of turn."""
        after = bisect.bisect_right(self.poses, stamp, key=lambda each: each[0])
        if not 0 < after < len(self.poses):
            return None
        (begins, first), (ends, second) = self.poses[after - 1 : after + 1]
        if not 0 < (gap := ends - begins) < LONGEST_GAP_S:
            return None
        step, share = second.relative_to(first), (stamp - begins) / gap
        pose = first.compose(Pose(*(share * each for each in step)))
        return pose, math.hypot(step.x, step.y) / gap, step.yaw / gap

    def hits_at(self, stamp: float) -> Floats:
        before = bisect.bisect_right(self._scans, stamp + SCAN_GAP_S / 2, key=lambda each: each[0])
        taken_at, hits = self._scans[max(before - 1, 0)]
        then = self.at(taken_at)
        return then[0].apply(hits.astype(float)) if then else np.empty((0, 2))


def bag_photos(path: Path, ways: Mapping[str, Way], warn: Callable[[str], None]) -> Iterator[Photo]:
    """`ways` are by the names of this bag's robots. `warn` is told of each camera left out."""
    files = bag_files(path, lambda _: None) if path.is_dir() else [path]
    with closing(open_spool()) as spool:
        survey, infos = Survey(spool), dict[str, Any]()

        def is_surveyed(channel: TopicInfo) -> bool:
            is_tf = survey.wants(channel) and channel.type in decode.TF_TYPES
            return is_tf or channel.type == INFO

        for message, _ in messages_in(files, is_surveyed, lambda _: None):
            with suppress(BrokenDataError):
                if message.channel.type != INFO:
                    survey.take(message)
                elif message.channel.topic not in infos:
                    infos[message.channel.topic] = decode.decode(message)
        survey.finish()
        edges = {child: edge for tree in survey.trees.values() for child, edge in tree.items()}
        topics = sorted(each.topic for each in survey.channels if each.type in PICTURES)
        models = _models_in(path) if topics else {}
        cameras = {
            topic: _Camera(topic, robot, ways[robot], infos, edges, models.get(topic.split("/")[1]))
            for topic in topics
            if not any(word in topic.lower() for word in NOT_COLOUR)
            if (robot := _robot_of(topic, list(ways))) is not None
        }
        if cameras:
            yield from _photos_of(files, cameras)
        for topic, camera in cameras.items():
            if camera.problem and not camera.photos:
                warn(f"{path}: the pictures on {topic} are not used: {camera.problem}")


def _photos_of(files: list[Path], cameras: Mapping[str, "_Camera"]) -> Iterator[Photo]:
    facings = defaultdict[str, tuple[float, ...]](lambda: (0.0, 0.0))

    def wants(channel: TopicInfo) -> bool:
        is_facing = channel.type == PAN_TILT and channel.topic.endswith("/camera/pan_tilt")
        return is_facing or (channel.topic in cameras and channel.type in PICTURES)

    for message, _ in messages_in(files, wants, lambda _: None):
        topic = message.channel.topic
        try:
            decoded_message, space = decode.decode(message), topic.split("/")[1]
            if topic not in cameras:
                facings[space] = (*decoded_message.position, 0.0, 0.0)[:2]
            elif photo := cameras[topic].photo(decoded_message, message.received, facings[space]):
                yield photo
        except (FrameError, BrokenDataError) as error:
            if topic in cameras:
                cameras[topic].problem = str(error)


class _Camera:
    def __init__(
        self,
        topic: str,
        robot: str,
        way: Way,
        infos: Mapping[str, Any],
        edges: dict[str, Track],
        model: Any,
    ) -> None:
        self.photos, self.problem = 0, "their stamps are not those of the scans."
        self._robot, self._way, self._edges, self._model = robot, way, edges, model
        self._space, self._shutter = topic.split("/")[1], Shutter()
        self._rig = Rig(choose_backend("cpu"), Streams("", topic, False))
        with suppress(FrameError, KeyError):
            self._rig.take_info(0, infos[self._rig.streams.info_topics[0]])

    def photo(self, message: Any, received: float, facing: Sequence[float]) -> Photo | None:
        stamp = seconds(message.header.stamp) - (DRIVER_DELAY_S if self._model else 0.0)
        if not (moving := self._way.at(stamp)):
            return None
        base, speed, turn_rate = moving
        frame = frame_name(message.header.frame_id)
        pose = matrix_of(base) @ self._mount(frame, Moment(stamp, received), facing)
        if not self._shutter.is_due(stamp, pose):
            return None
        colour, camera = self._rig.picture(message, self._model)
        self.photos += 1
        hits = self._way.hits_at(stamp)
        return take_photo(
            self._robot, stamp, pose, camera, colour, hits=hits, speed=speed, turn_rate=turn_rate
        )

    def _mount(self, frame: str, moment: Moment, facing: Sequence[float]) -> Floats:
        for name in ("base_footprint", "base_link"):
            for space in (self._space, frame.rpartition("/")[0], ""):
                base = f"{space}/{name}".lstrip("/")
                if (
                    base != frame
                    and (mount := between(self._edges, frame, base, moment)) is not None
                ):
                    return mount
        if self._model is None:
            raise FrameError(f"tf has no way from base_link to '{frame[:60]}'.")
        return mount_of(self._model, facing[0], facing[1], is_stereo=True)


def _robot_of(topic: str, robots: list[str]) -> str | None:
    """A bag's only robot may have no name."""
    return next((robot for robot in robots if not robot or topic.startswith(f"/{robot}/")), None)


def _models_in(path: Path) -> dict[str, Any]:
    """VETO's own bags describe each robot's camera, in place of tf and a calibration."""
    entries = Bag(path).entries((CAMERAS_TOPIC,)) if own_files(path) else ()
    return {model.robot: model for model in map(decoded, entries)}
