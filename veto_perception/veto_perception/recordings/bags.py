"""One camera of a bag, placed by the bag's tf. It is read twice, since tf may come late."""

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, suppress
from functools import partial, reduce
from pathlib import Path
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from veto_bags import decode
from veto_bags.files import bag_files, file_messages
from veto_bags.formats.packed import BrokenDataError
from veto_bags.formats.records import Message, Reading, TopicInfo
from veto_bags.survey import Moment, Survey, Track, open_spool
from veto_common.errors import InputError, suggest
from veto_common.geometry import Floats
from veto_common.ros.tf_buffer import frame_name, seconds
from veto_perception.backend import Backend
from veto_perception.camera import FrameError
from veto_perception.recordings.shot import Shot
from veto_perception.rig import Rig, Streams

# What a bag from RealSense Viewer says on topics of its own, as librealsense writes them.

SENSOR = r"/device_\d+/sensor_\d+"
DEPTH_UNITS = re.compile(rf"({SENSOR})/option/Depth[ _]Units/value")
EXTRINSICS = re.compile(rf"({SENSOR}/\w+)/tf/\d+")
"""From the device's reference stream to this one."""


def is_setting(channel: TopicInfo) -> bool:
    pattern = {"std_msgs/Float32": DEPTH_UNITS, "geometry_msgs/Transform": EXTRINSICS}
    return channel.type in pattern and bool(pattern[channel.type].fullmatch(channel.topic))


def depth_unit(settings: Mapping[str, Any], topic: str) -> float | None:
    """In metres. Not every model counts in millimetres."""
    unit = _setting_for(settings, DEPTH_UNITS, topic)
    return float(unit.data) if unit and 0 < unit.data < 1 else None


def sensor_offset(settings: Mapping[str, Any], first: str, second: str) -> Floats | None:
    """From the frame of the first topic's pictures to the second's."""
    matrices = []
    for topic in (first, second):
        if (transform := _setting_for(settings, EXTRINSICS, topic)) is None:
            return None
        shift = transform.translation
        turn = transform.rotation
        matrix = np.eye(4)
        try:
            matrix[:3, :3] = Rotation.from_quat([turn.x, turn.y, turn.z, turn.w]).as_matrix()
        except ValueError:
            return None
        matrix[:3, 3] = shift.x, shift.y, shift.z
        matrices.append(matrix)
    return np.asarray(matrices[1] @ np.linalg.inv(matrices[0]))


def _setting_for(settings: Mapping[str, Any], pattern: re.Pattern[str], topic: str) -> Any:
    for name, message in settings.items():
        if (found := pattern.fullmatch(name)) and topic.startswith(f"{found[1]}/"):
            return message
    return None


INFO = "sensor_msgs/CameraInfo"
PICTURES = ("sensor_msgs/Image", "sensor_msgs/CompressedImage")


def bag_shots(
    path: Path, backend: Backend, streams: Streams | None, warn: Callable[[str], None]
) -> Iterator[Shot]:
    files = bag_files(path, warn) if path.is_dir() else [path]
    with closing(open_spool()) as spool:
        survey = Survey(spool)
        infos = dict[str, Any]()

        def is_surveyed(channel: TopicInfo) -> bool:
            is_tf = survey.wants(channel) and channel.type in decode.TF_TYPES
            return is_tf or channel.type == INFO or is_setting(channel)

        for message, _ in messages_in(files, is_surveyed, warn):
            with suppress(BrokenDataError):
                if message.channel.type in decode.TF_TYPES:
                    survey.take(message)
                elif message.channel.topic not in infos:
                    infos[message.channel.topic] = decode.decode(message)
        survey.finish()
        topics = sorted(each.topic for each in survey.channels if each.type in PICTURES)
        rig = _rig(path, backend, streams or _likely_streams(path, topics), topics, infos)
        edges = {child: edge for tree in survey.trees.values() for child, edge in tree.items()}
        used, count = rig.streams.topics, 0
        rig.depth_unit = depth_unit(infos, used[0]) or rig.depth_unit
        given = sensor_offset(infos, used[0], used[-1])
        for message, progress in messages_in(
            files, lambda each: each.topic in used and each.type in PICTURES, lambda _: None
        ):
            try:
                pair = rig.offer(used.index(message.channel.topic), decode.decode(message))
            except BrokenDataError as error:
                warn(f"{path}: {message.place}: {error}.")
                continue
            if pair:
                count = count + 1
                moment = Moment(seconds(pair[0].header.stamp), message.received)
                first, second = (frame_name(each.header.frame_id) for each in (pair[0], pair[-1]))
                pose = _pose(edges, first, moment)
                offset = between(edges, first, second, moment) if given is None else given
                yield Shot(
                    f"{path}: at {moment.stamp:.3f} s",
                    moment.stamp,
                    pose,
                    partial(rig.frame, pair, offset),
                    progress,
                )
        if not count:
            raise InputError(path, rig.why_no_pairs)


def messages_in(
    files: list[Path], wants: Callable[[TopicInfo], bool], warn: Callable[[str], None]
) -> Iterator[tuple[Message, float]]:
    def report(file: Path, cause: str) -> None:
        warn(f"{file}: {cause}")

    for index, file in enumerate(files):
        reading = Reading(
            lambda each: wants(each) and each.encoding in decode.ENCODINGS, partial(report, file)
        )
        for message in file_messages(file, reading):
            yield message, (index + reading.progress) / len(files)


def _likely_streams(path: Path, topics: list[str]) -> Streams:
    if depths := [topic for topic in topics if "depth" in topic.lower()]:
        depth = max(depths, key=lambda topic: "aligned" in topic or "registered" in topic)
        colours = [
            t
            for t in topics
            if t not in depths and any(word in t.lower() for word in ("color", "colour", "rgb"))
        ]
        return Streams(
            depth,
            max(colours, key=lambda t: len({*t.split("/")} & {*depth.split("/")}), default=""),
            False,
        )
    for right in topics:
        for left in (right.replace("right", "left"), right.replace("/right", "")):
            if left != right and left in topics:
                return Streams(left, right, True)
    held = ", ".join(topics[:8]) or "no pictures"
    raise InputError(
        path,
        f"no depth or stereo pair is found in it; it has {held}. "
        "Name the topics with --depth, or --left and --right.",
    )


def _rig(
    path: Path, backend: Backend, streams: Streams, topics: list[str], infos: dict[str, Any]
) -> Rig:
    for topic in (topic for topic in streams.topics if topic not in topics):
        raise InputError(path, f"there are no pictures on {topic}; {suggest(topic, topics)}")
    rig = Rig(backend, streams)
    own = [infos.get(topic) for topic in streams.info_topics]
    if not streams.is_stereo:
        # Registered depth has the colour's calibration, so one of the two is enough.
        own[0] = own[0] or own[-1]
    for index, (topic, info) in enumerate(zip(streams.info_topics, own, strict=True)):
        try:
            if info:
                rig.take_info(index, info)
            elif streams.is_stereo or not index:
                raise FrameError("there is no CameraInfo, so the camera's calibration is missing.")
        except FrameError as error:
            raise InputError(path, f"{topic}: {error}") from None
    return rig


def _chain(edges: dict[str, Track], frame: str) -> list[Track]:
    """From the root of tf down to the frame."""
    chain: list[Track] = []
    while (edge := edges.get(frame)) and edge not in chain:
        chain, frame = [edge, *chain], edge.parent
    return chain


def _along(chain: list[Track], moment: Moment) -> Floats | None:
    placements = [edge.at(moment) for edge in chain]
    if not all(each.known for each in placements):
        return None
    return reduce(np.matmul, (each.matrix for each in placements), np.eye(4))


def _pose(edges: dict[str, Track], frame: str, moment: Moment) -> Floats | None:
    """In the root of tf; None unless something on the way there moves."""
    chain = _chain(edges, frame)
    return _along(chain, moment) if any(edge.moves for edge in chain) else None


def between(edges: dict[str, Track], first: str, second: str, moment: Moment) -> Floats | None:
    """From the first frame to the second; None if tf does not join them."""
    one, other = _chain(edges, first), _chain(edges, second)
    if (one[0].parent if one else first) != (other[0].parent if other else second):
        return None
    here = _along([edge for edge in one if edge not in other], moment)
    there = _along([edge for edge in other if edge not in one], moment)
    return None if here is None or there is None else np.linalg.solve(there, here).astype(float)
