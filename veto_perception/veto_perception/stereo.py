"""Depth from a rectified pair."""

import cv2
import numpy as np

from veto_perception.backend import Array, Backend, Bytes
from veto_perception.camera import Frame, FrameError, Pinhole, check_size, checked, size_of
from veto_perception.constants import RINGS

NEAREST_M = 0.5
DISPARITY_NOISE = 0.25


class Matcher:
    def __init__(self, backend: Backend) -> None:
        self._backend = backend

    def match(self, left: Bytes, right: Bytes, count: int) -> Array:
        """Of grey pictures: the left one's disparities, under 64 or 128, and -1 for no match."""
        backend, (height, width) = self._backend, left.shape
        greys = backend.upload(left), backend.upload(right)
        codes = backend.zeros((2, RINGS, height, width), np.uint8)
        winners, claims = backend.zeros((2, height, width), np.int32)
        terms = backend.zeros((4, height, width), np.float32)
        found, kept = backend.zeros((2, height, width), np.float32)
        for grey, own in zip(greys, codes, strict=True):
            backend.run("census", height, grey, own)
        backend.choose_disparities(codes[0], codes[1], count, winners, claims)
        backend.run("find_slopes", height, *greys, winners, claims, terms)
        backend.run("refine", height, terms, found)
        backend.run("drop_specks", height, found, kept)
        backend.run("fill_gaps", height, kept, found)
        return found

    def frame(
        self, left: Bytes, right: Bytes, camera: Pinhole, baseline: float, shift: float = 0.0
    ) -> Frame:
        """Of BGR pictures. `shift` is the right one's cx less the left one's."""
        check_size(left)
        if left.shape != right.shape:
            raise FrameError(f"the left picture is {size_of(left)} and the right {size_of(right)}.")
        backend = self._backend
        scale = float(camera.fx * baseline)
        greys = [
            np.asarray(cv2.cvtColor(eye, cv2.COLOR_BGR2GRAY), np.uint8) for eye in (left, right)
        ]
        disparities = self.match(greys[0], greys[1], 64 if scale / NEAREST_M <= 64 else 128)
        depth = backend.zeros(disparities.shape, np.float32)
        backend.run("to_depth", len(depth), disparities, scale, float(shift), depth)
        return checked(
            backend, Frame(depth, backend.upload(left), camera, DISPARITY_NOISE / scale, True)
        )
