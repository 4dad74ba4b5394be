"""One robot's camera in a running lab: its newest frame, its place, and its visual odometry."""

import contextlib
import math
from collections import deque
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from sensor_msgs.msg import CameraInfo, CompressedImage, Image

from veto_common.geometry import Floats, Pose, wrap_angle
from veto_common.ros import convert, topics
from veto_common.ros.node import VetoNode
from veto_common.ros.tf_buffer import TfBuffer, TransformError, frame_name, seconds
from veto_perception.backend import Backend, Bytes
from veto_perception.camera import Frame, FrameError, Pinhole, matrix_of, mount_of
from veto_perception.camera_setup import CameraSetup
from veto_perception.lens import read_lens
from veto_perception.odometry import Odometer
from veto_perception.photos.photo import Shutter
from veto_perception.rig import Rig, Streams, is_compressed

SILENCE_S = 1.5
STALE_POSE_S = 0.5
TURNING_S = 0.3
AHEAD_RAD = 0.35
LOST_VARIANCE = 9999.0
STEP_VARIANCE = 1e-4


class Look(NamedTuple):
    stamp: float
    pose: Floats
    """The camera's, in the map."""
    speed: float
    turn_rate: float
    frame: Frame | None
    """An ordinary camera gives none."""
    picture: tuple[Bytes, Pinhole] | None
    """Only when it is time for a photo."""


class CameraFeed:
    def __init__(self, node: VetoNode, backend: Backend, setup: CameraSetup, tf: TfBuffer) -> None:
        self.robot = robot = setup.robot
        self.model: Any = None
        """Its message on /veto/cameras."""
        self.frames = self.dropped = 0
        self.lost, self.looks_ahead = "", False
        self.has_depth = setup.has_depth
        self._setup, self._tf, self._backend = setup, tf, backend
        self._shutter = Shutter()
        self._rig = rig = Rig(backend, Streams(setup.first, setup.second, setup.is_stereo))
        self._pictures = [
            node.inbox(
                topics.Topic(
                    name, CompressedImage if is_compressed(name) else Image, topics.best_effort(3)
                )
            )
            for name in rig.streams.topics
        ]
        infos = [] if setup.calibration else rig.streams.info_topics
        self._infos = [
            node.inbox(topics.Topic(name, CameraInfo, topics.best_effort(1))) for name in infos
        ]
        if setup.calibration:
            rig.lenses = [read_lens(Path(file)) for file in setup.calibration]
        self._pan_tilt = node.inbox(topics.PAN_TILT.of(robot))
        self._facings = deque([(-math.inf, 0.0, 0.0)], maxlen=50)
        self._odometry = node.publisher(topics.VISUAL_ODOM.of(robot))
        self._odometer = Odometer(backend)
        self._base = Pose()
        self._last = (-math.inf, np.eye(4), np.eye(4))
        self._problem, self._paired_at, self._used_at = "", -math.inf, -math.inf

    def sees(self, now: float) -> bool:
        return now - self._used_at < SILENCE_S

    def trouble(self, now: float) -> str:
        if now - self._paired_at > SILENCE_S:
            return self._rig.why_no_pairs
        return self._problem or (self.lost and f"visual odometry is lost, since {self.lost}.")

    def look(self, now: float, wants_photos: bool) -> Look | None:
        """The newest. Older ones are dropped."""
        for state in self._pan_tilt.drain():
            if len(state.position) == 2 and math.isfinite(sum(state.position)):
                self._facings.append(
                    (seconds(state.header.stamp), state.position[0], state.position[1])
                )
        offered = [
            (seconds(m.header.stamp), index, m)
            for index, own in enumerate(self._pictures)
            for m in own.drain()
        ]
        pairs = [
            pair
            for _, index, message in sorted(offered, key=lambda each: each[:2])
            if (pair := self._rig.offer(index, message))
        ]
        if not pairs:
            return None
        self._paired_at, self.dropped, header = (
            now,
            self.dropped + len(pairs) - 1,
            pairs[-1][0].header,
        )
        stamp = seconds(header.stamp) - self._setup.delay
        try:
            for index, inbox in enumerate(self._infos):
                for info in inbox.drain():
                    self._rig.take_info(index, info)
            mount = self._mount(frame_name(header.frame_id), stamp)
            frame = picture = None
            if self.has_depth:
                frame = self._rig.frame(pairs[-1], self._between(pairs[-1], stamp))
                self._track(frame, mount, stamp, header.stamp)
            base, speed, turn_rate = self._place(stamp)
            if wants_photos and self._setup.second and self._shutter.is_due(stamp, base @ mount):
                if frame:
                    picture = self._backend.download(frame.colour), frame.camera
                else:
                    picture = self._rig.picture(pairs[-1][0], self.model)
        except FrameError as error:
            self._problem = str(error)
            return None
        self.frames = self.frames + 1
        self._problem = ""
        self._used_at = now
        self.looks_ahead = (
            mount[0, 2] > math.cos(AHEAD_RAD) * math.hypot(*mount[:2, 2]) and mount[2, 2] < 0.1
        )
        return Look(stamp, base @ mount, speed, turn_rate, frame, picture)

    def _between(self, pair: list[Any], stamp: float) -> Floats | None:
        """From the first picture's frame to the second's."""
        first, second = (frame_name(each.header.frame_id) for each in (pair[0], pair[-1]))
        with contextlib.suppress(TransformError):
            return self._tf.lookup(second, first, stamp).matrix
        return None

    def _mount(self, frame: str, stamp: float) -> Floats:
        """In base_link: from tf, or else from the robot's model and its pan-tilt unit."""
        spaces = dict.fromkeys((self.robot, frame.rpartition("/")[0], ""))
        for base in (
            f"{space}/{name}".lstrip("/")
            for name in ("base_footprint", "base_link")
            for space in spaces
        ):
            with contextlib.suppress(TransformError):
                if base != frame:
                    return self._tf.lookup(base, frame, stamp).matrix
        if (model := self.model) is None:
            raise FrameError(
                f"the camera's place is unknown: tf has no way from base_link to '{frame[:60]}', "
                "and the robot's model has no camera."
            )
        _, pan, tilt = next(
            (each for each in reversed(self._facings) if each[0] <= stamp), self._facings[0]
        )
        _, newest_pan, newest_tilt = self._facings[-1]
        if math.hypot(newest_pan - pan, newest_tilt - tilt) > 0.02:
            raise FrameError("the camera is turning.")
        # Of a stereo pair, the robot's usual topic has the left eye.
        return mount_of(model, pan, tilt, self._setup.is_stereo or not self.has_depth)

    def _place(self, stamp: float) -> tuple[Floats, float, float]:
        """A stamp newer than the odometry is reached by going on as the robot was going."""
        odom, base = f"{self.robot}/odom", f"{self.robot}/base_link"
        try:
            known = min(stamp, self._tf.lookup(odom, base).stamp)
            at, before = (self._tf.lookup(odom, base, known - ago).pose for ago in (0, TURNING_S))
            map_from_odom = self._tf.lookup("map", odom, stamp).matrix
        except TransformError as error:
            raise FrameError(f"{error}.") from None
        if stamp - known > STALE_POSE_S:
            raise FrameError(f"the pictures are {stamp - known:.1f} s newer than the odometry.")
        step = at.relative_to(before)
        share = (stamp - known) / TURNING_S
        ahead = at.advance(step.x, step.yaw, share, lateral=step.y)
        speed = math.hypot(step.x, step.y) / TURNING_S
        return map_from_odom @ matrix_of(ahead), speed, step.yaw / TURNING_S

    def _track(self, frame: Frame, mount: Floats, stamp: float, header_stamp: Any) -> None:
        pose, lost = self._odometer.track(frame)
        last_stamp, last_pose, last_mount = self._last
        moved = last_mount @ np.linalg.solve(last_pose, pose) @ np.linalg.inv(mount)
        step = Pose(float(moved[0, 3]), float(moved[1, 3]), math.atan2(moved[1, 0], moved[0, 0]))
        # The first step after a loss may span a gap that nothing has measured.
        is_known = not (lost or self.lost) and 0 < stamp - last_stamp < SILENCE_S
        self.lost, self._last = lost, (stamp, pose, mount)
        message = topics.VISUAL_ODOM.type(child_frame_id=f"{self.robot}/base_link")
        message.header.stamp, message.header.frame_id = header_stamp, f"{self.robot}/visual_odom"
        if is_known:
            self._base = self._base.compose(step)
            twist = message.twist.twist
            twist.linear.x, twist.linear.y, twist.angular.z = (
                n / (stamp - last_stamp) for n in (step.x, step.y, wrap_angle(step.yaw))
            )
        message.pose.pose = convert.pose_message(self._base)
        message.pose.covariance[::7] = message.twist.covariance[::7] = (
            STEP_VARIANCE if is_known else LOST_VARIANCE
        )
        self._odometry.publish(message)
