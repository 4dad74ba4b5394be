"""One camera's two streams: their topics, pairing their messages, and making frames of those."""

from collections import deque
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from veto_common.geometry import Floats
from veto_common.ros.tf_buffer import seconds
from veto_perception.backend import Backend, Bytes
from veto_perception.camera import Frame, FrameError, Pinhole, check_size, depth_frame, pinhole_of
from veto_perception.lens import Lens, lens_of
from veto_perception.pictures import colour_in, depth_in, registered
from veto_perception.stereo import Matcher

COMPRESSED = ("compressed", "compressedDepth")
STEREO_APART_S, COLOUR_APART_S = 0.005, 0.02
KEPT = 8
WIDEST_STEREO = 800


class Streams(NamedTuple):
    first: str
    """The topic of the depth, or of the left eye. An ordinary camera has none."""
    second: str
    """That of the colour, if there is any, or of the right eye."""
    is_stereo: bool

    @property
    def topics(self) -> list[str]:
        return [topic for topic in (self.first, self.second) if topic]

    @property
    def info_topics(self) -> list[str]:
        return [_info_topic(topic) for topic in self.topics]


def is_compressed(topic: str) -> bool:
    return topic.rpartition("/")[2] in COMPRESSED


def _bare(topic: str) -> str:
    return topic.rpartition("/")[0] if is_compressed(topic) else topic


def _info_topic(topic: str) -> str:
    # RealSense Viewer's bags have names of their own.
    if topic.endswith("/image/data"):
        return topic.removesuffix("/image/data") + "/info/camera_info"
    return f"{_bare(topic).rpartition('/')[0]}/camera_info"


class Rig:
    def __init__(self, backend: Backend, streams: Streams) -> None:
        self.streams = streams
        self.lenses: list[Lens | None] = [None for _ in streams.info_topics]
        self.depth_unit = 0.001
        """In metres, of depth in whole numbers."""
        self.apart_s = 0.0
        """The stamps of the newest two messages, if they made no pair."""
        self._backend = backend
        self._matcher = Matcher(backend)
        self._waiting = [deque[Any](maxlen=KEPT) for _ in streams.topics]

    def take_info(self, stream: int, info: Any) -> None:
        """Raises FrameError. Registered colour does without a calibration of its own."""
        try:
            self.lenses[stream] = lens_of(info)
        except FrameError:
            if self.streams.is_stereo or not stream:
                raise

    def offer(self, stream: int, message: Any) -> list[Any]:
        """Returns a message of each stream, if this one completes a moment."""
        if len(self._waiting) == 1:
            return [message]
        own = self._waiting[stream]
        others = self._waiting[1 - stream]
        gaps = [abs(seconds(message.header.stamp) - seconds(each.header.stamp)) for each in others]
        if min(gaps, default=1.0) > (STEREO_APART_S if self.streams.is_stereo else COLOUR_APART_S):
            own.append(message)
            self.apart_s = min(gaps, default=self.apart_s)
            return []
        *_, other = (others.popleft() for _ in range(gaps.index(min(gaps)) + 1))
        own.clear()
        self.apart_s = 0.0
        return [other, message] if stream else [message, other]

    @property
    def why_no_pairs(self) -> str:
        topics = self.streams.topics
        if self.apart_s:
            apart = f"their stamps are {self.apart_s * 1000:.0f} ms apart"
            return f"{' and '.join(topics)} are not synchronised: {apart}."
        silent = [topic for topic, own in zip(topics, self._waiting, strict=True) if not own]
        return f"no pictures come on {' or '.join(silent or topics)}."

    def frame(self, messages: list[Any], colour_from_depth: Floats | None = None) -> Frame:
        """`colour_from_depth` is the 4 by 4 transform between the two cameras, if it is known."""
        if self.streams.is_stereo:
            return self._stereo_frame(messages, self._lens(0), self._lens(1))
        lens = self._lens(0)
        depth = lens.rectified(depth_in(messages[0]), is_depth=True)
        colour = None
        if messages[1:]:
            colour = self._colour_for(depth, messages, colour_from_depth)
        return depth_frame(self._backend, depth, colour, lens.camera, self.depth_unit)

    def picture(self, message: Any, model: Any) -> tuple[Bytes, Pinhole]:
        """Of an ordinary camera. Without a calibration, the robot's `model` gives its lens."""
        colour = colour_in(message)
        if self.lenses[0] is None and model is not None and 0 < model.field_of_view < 3:
            check_size(colour)
            return colour, pinhole_of(model, colour)
        lens = self._lens(0)
        return lens.rectified(colour), lens.camera

    def _colour_for(
        self, depth: NDArray[Any], messages: list[Any], colour_from_depth: Floats | None
    ) -> Bytes | None:
        lens = self._lens(0)
        colour = colour_in(messages[1])
        has_own_lens = self.lenses[1:] not in ([], [None], self.lenses[:1])
        is_apart = colour_from_depth is not None and not np.allclose(colour_from_depth, np.eye(4))
        if has_own_lens or (is_apart and self.lenses[1:] == self.lenses[:1]):
            other = self._lens(1)
            metres = depth * np.float32(self.depth_unit if depth.dtype == np.uint16 else 1)
            between = np.eye(4) if colour_from_depth is None else colour_from_depth
            return registered(metres, lens.camera, other.rectified(colour), other.camera, between)
        if is_apart:
            # Without the other camera's calibration, its colours cannot be placed.
            return None
        # A camera may give its colour larger than its depth, of the same view.
        if colour.shape[0] * depth.shape[1] == colour.shape[1] * len(depth):
            same_size = cv2.resize(colour, depth.shape[1::-1], interpolation=cv2.INTER_AREA)
            return lens.rectified(same_size)
        return colour

    def _lens(self, index: int) -> Lens:
        if (lens := self.lenses[index]) is None:
            raise FrameError(f"no calibration has come on {self.streams.info_topics[index]}.")
        return (
            lens.already_rectified()
            if "rect" in _bare(self.streams.topics[index]).rpartition("/")[2]
            else lens
        )

    def _stereo_frame(self, messages: list[Any], left: Lens, right: Lens) -> Frame:
        if not (baseline := right.baseline - left.baseline) > 0:
            raise FrameError(
                "the right eye's calibration has no baseline; calibrate the two as a pair."
            )
        eyes = [
            lens.rectified(colour_in(each))
            for lens, each in zip((left, right), messages, strict=True)
        ]
        if (factor := -(-left.width // WIDEST_STEREO)) > 1:
            eyes = [
                np.asarray(cv2.resize(eye, None, None, 1 / factor, 1 / factor, cv2.INTER_AREA))
                for eye in eyes
            ]
        shift = (right.camera.cx - left.camera.cx) / factor
        return self._matcher.frame(eyes[0], eyes[1], left.camera.shrunk(factor), baseline, shift)
