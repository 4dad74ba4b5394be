"""A robot's camera, pan-tilt unit and speaker, on ROS topics."""

import array
import math
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sensor_msgs.msg import Image as ImageMessage
from sensor_msgs.msg import JointState

from veto_common.errors import suggest
from veto_common.ros import topics
from veto_common.ros.node import VetoNode
from veto_robit.driver import Cue, Driver, Facing, Image, Reading

WATCH_CHECK_S = 0.5
JOINTS = ["pan", "tilt"]


class Accessories:
    def __init__(self, node: VetoNode, driver: Driver) -> None:
        self._node = node
        self._driver = driver
        self._watched = False
        self._eyes = [node.publisher(topics.IMAGE), node.publisher(topics.RIGHT_IMAGE)]
        self._facing = node.publisher(topics.PAN_TILT)
        node.subscribe(topics.PAN_TILT_COMMAND, self._on_pan_tilt)
        node.subscribe(topics.SOUND, self._on_sound)
        node.every(WATCH_CHECK_S, self._check_watchers)

    def publish(self, readings: list[Reading]) -> None:
        for reading in readings:
            if isinstance(reading, Facing):
                state = JointState(name=JOINTS, position=[float(reading.pan), float(reading.tilt)])
                state.header.stamp = self._node.stamp()
                self._facing.publish(state)
            elif isinstance(reading, Image):
                stamp = self._node.stamp()
                for eye, pixels in zip(self._eyes, (reading.pixels, reading.right), strict=True):
                    if pixels is not None and eye.get_subscription_count():
                        eye.publish(self._image_message(pixels, stamp))

    def _image_message(self, pixels: NDArray[np.uint8], stamp: Any) -> Any:
        height, width = pixels.shape[:2]
        image = ImageMessage(height=height, width=width, step=pixels.size // height)
        image.header.stamp, image.header.frame_id = stamp, f"{self._driver.name}/camera_optical"
        image.encoding = "mono8" if pixels.ndim == 2 else "bgr8"
        image.data = array.array("B", pixels.tobytes())
        return image

    def _check_watchers(self) -> None:
        watched = any(eye.get_subscription_count() for eye in self._eyes)
        if watched != self._watched:
            self._watched = watched
            self._driver.watch_camera(watched)

    def _on_pan_tilt(self, command: Any) -> None:
        angles = dict(zip(command.name or JOINTS, command.position, strict=False))
        if all(math.isfinite(angles.get(joint, math.nan)) for joint in JOINTS):
            self._driver.point_camera(angles["pan"], angles["tilt"])
        else:
            self._node.log.warning("A pan-tilt command needs finite positions for pan and tilt.")

    def _on_sound(self, message: Any) -> None:
        if message.data in list(Cue):
            self._driver.play(Cue(message.data))
        else:
            self._node.log.warning(f"Unknown sound '{message.data}'; {suggest(message.data, Cue)}")
