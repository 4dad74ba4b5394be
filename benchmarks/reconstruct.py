"""Fusion, odometry and stereo, each beside its peer on the same pictures.

Times are of the best of three passes, from pictures in memory, and include any upload. With no GPU,
the CUDA matcher's errors are counted in the emulator, and no GPU figure is timed.
"""

import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import cv2
import numpy as np
from scipy.spatial import KDTree
from skimage import data as samples

from benchmarks.harness import Figure, Options, data_folder
from benchmarks.open3d_peer import CAMERA, FAR_M, Peer, Recorded
from veto_common.errors import VetoError
from veto_perception.backend import Backend
from veto_perception.camera import Pinhole, depth_frame
from veto_perception.camera_setup import DEFAULT_VOXEL_M
from veto_perception.cuda.backend import NoGpuError
from veto_perception.cuda.emulator import open_emulator
from veto_perception.devices import choose_backend
from veto_perception.live import LiveSurface
from veto_perception.odometry import FINEST_WIDTH, Odometer
from veto_perception.stereo import Matcher
from veto_perception.volume import Volume, joined

VOXEL_M, MEMORY_BYTES = 0.02, 200_000_000
FRAME_MS = 1000 / 30
PASSES = 3
SHRINKING = 640 // FINEST_WIDTH
Outcome = TypeVar("Outcome")


def run(options: Options) -> list[Figure]:
    frames, cpu = _read(data_folder() / "rgbd")[: options.runs], choose_backend("cpu")
    figures = [
        *_fusion(cpu, Peer(frames, CAMERA), frames),
        *_odometry(cpu, [_shrunk(frame) for frame in frames], CAMERA.shrunk(SHRINKING)),
        *_odometry(cpu, frames, CAMERA),
        *_stereo(cpu, "CPU"),
        Figure("Cameras tracked, fused and meshed at 30 Hz, CPU", _cameras(cpu, frames)),
    ]
    try:
        gpu = choose_backend("cuda")
    except NoGpuError as error:
        print(f"veto: no GPU figure is timed: {error}", file=sys.stderr)
        return [*figures, *_stereo(open_emulator(), "emulated CUDA")]
    fusion, odometry = (
        _timed(work)[0] / len(frames)
        for work in (lambda: _fused(gpu, frames, VOXEL_M), lambda: _tracked(gpu, frames, CAMERA))
    )
    cameras = _cameras(gpu, frames)
    return [
        *figures,
        *_stereo(gpu, "GPU"),
        Figure(f"Fusion, 2 cm, {gpu.name}, ms a frame", fusion, None, "<= 0.3", fusion <= 0.3),
        Figure("Odometry, GPU, ms a frame", odometry, None, "<= 1", odometry <= 1),
        Figure(
            "Cameras tracked, fused and meshed at 30 Hz, GPU", cameras, None, "16", cameras >= 16
        ),
    ]


def _cameras(backend: Backend, frames: list[Recorded]) -> float:
    """How many would fit into the time between two frames, at a lab's defaults."""

    def work() -> None:
        odometer = Odometer(backend, frames[0].pose)
        surface = LiveSurface(backend, DEFAULT_VOXEL_M, MEMORY_BYTES, keeps_photos=False)
        for depth, colour, _ in frames:
            frame = depth_frame(backend, depth, colour, CAMERA)
            surface.add("", 0.0, frame, odometer.track(frame).pose)
            surface.step()

    return FRAME_MS * len(frames) / _timed(work)[0]


def _tracked(
    backend: Backend, frames: list[Recorded], camera: Pinhole, width: int = FINEST_WIDTH
) -> list[Any]:
    odometer = Odometer(backend, frames[0].pose, width)
    return [odometer.track(depth_frame(backend, *each[:2], camera)).pose for each in frames]


def _read(folder: Path) -> list[Recorded]:
    if not (paths := sorted(map(str, folder.glob("*.depth.png")))):
        raise VetoError(f"there are no frames at {folder}; set VETO_DATA.")
    return [
        Recorded(
            np.asarray(cv2.imread(path, cv2.IMREAD_UNCHANGED)),
            np.asarray(cv2.imread(path.replace("depth.png", "color.jpg"))),
            np.loadtxt(path.replace("depth.png", "pose.txt")),
        )
        for path in paths
    ]


def _timed(work: Callable[[], Outcome], passes: int = PASSES) -> tuple[float, Outcome]:
    """In milliseconds."""
    times = []
    for _ in range(passes):
        began, outcome = time.perf_counter(), work()
        times.append(1000 * (time.perf_counter() - began))
    return min(times), outcome


def _fused(backend: Backend, frames: list[Recorded], voxel: float) -> Volume:
    volume = Volume(backend, voxel, MEMORY_BYTES)
    for depth, colour, pose in frames:
        volume.fuse(frame := depth_frame(backend, depth, colour, CAMERA), pose, FAR_M)
    backend.download(frame.depth[:1])
    return volume


def _fusion(backend: Backend, peer: Peer, frames: list[Recorded]) -> list[Figure]:
    (ours, volume), (theirs, grid) = (
        _timed(lambda: _fused(backend, frames, VOXEL_M)),
        _timed(lambda: peer.fuse(VOXEL_M)),
    )
    own, other = joined(dict(volume.changed()), VOXEL_M).points, peer.surface(grid)
    shares = [
        100 * float((KDTree(b).query(a)[0] <= VOXEL_M).mean())
        for a, b in ((own, other), (other, own))
    ]
    ours, theirs = ours / len(frames), theirs / len(frames)
    return [
        Figure("Fusion, 2 cm, CPU, ms a frame", ours, theirs, "0.3 of it", ours <= 0.3 * theirs),
        Figure(
            "Our surface within a voxel of Open3D's, %", shares[0], None, ">= 95", shares[0] >= 95
        ),
        Figure("Open3D's within a voxel of ours, %", shares[1], None, ">= 95", shares[1] >= 95),
    ]


def _shrunk(frame: Recorded) -> Recorded:
    """To the size at which VETO's odometry ships. A pixel has the mean of its known depths."""

    def smaller(picture: Any) -> Any:
        scale = 1 / SHRINKING
        return cv2.resize(picture, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)

    is_known = (frame.depth > 0) & (frame.depth < np.iinfo(np.uint16).max)
    depth, known = smaller(np.float32(frame.depth * is_known)), smaller(np.float32(is_known))
    means = np.divide(depth, known, out=np.zeros_like(depth), where=known > 0)
    return Recorded(means.round().astype(np.uint16), smaller(frame.colour), frame.pose)


def _odometry(backend: Backend, frames: list[Recorded], camera: Pinhole) -> list[Figure]:
    """Both work at the size of the frames."""
    peer, width = Peer(frames, camera), frames[0].depth.shape[1]

    def track() -> list[Any]:
        return _tracked(backend, frames, camera, width)

    given, scores = np.array([each.pose[:3, 3] for each in frames]), []
    for milliseconds, poses in (_timed(track), _timed(peer.track)):
        squares = ((np.array(poses)[:, :3, 3] - given) ** 2).sum(axis=1)
        scores.append((milliseconds / len(frames), float(np.sqrt(squares.mean()))))
    return [
        Figure(f"Odometry, {width} across, CPU, {what}", ours, theirs, "half", ours <= theirs / 2)
        for what, ours, theirs in zip(("ms a frame", "m RMS, unaligned"), *scores, strict=True)
    ]


def _stereo(backend: Backend, where: str) -> list[Figure]:
    """Errors are of the whole motorcycle, and times of 640 x 480 pixels of it. SGBM is in its
    quickest mode."""
    *eyes, truth = samples.stereo_motorcycle()
    left, right = (np.asarray(cv2.cvtColor(eye, cv2.COLOR_RGB2GRAY), np.uint8) for eye in eyes)
    sgbm = cv2.StereoSGBM.create(
        0, 64, 5, 200, 800, 1, 0, 10, 100, 2, cv2.STEREO_SGBM_MODE_SGBM_3WAY
    )
    matcher, is_emulated = Matcher(backend), "emulated" in where

    def match(one: Any, other: Any) -> Any:
        return backend.download(matcher.match(one, other, 64))

    def errors(found: Any) -> tuple[float, float]:
        is_off, is_known = (np.abs(found - truth) > 2) | (found < 0), np.isfinite(truth)
        return 100 * is_off[is_known].mean(), 100 * is_off[is_known & (found >= 0)].mean()

    own, other = match(left, right), sgbm.compute(left, right)
    kinds = ("off by over 2 or unmatched", "off by over 2, of those matched")
    figures = [
        Figure(f"Stereo, {where}, % {kind}", bad, peer, "no more", bool(bad <= peer))
        for kind, bad, peer in zip(kinds, errors(own), errors(other / 16), strict=True)
    ]
    if is_emulated:
        return figures
    left, right = (eye[:480, :640].copy() for eye in (left, right))
    ours = _timed(lambda: match(left, right), 20)[0]
    theirs = _timed(lambda: sgbm.compute(left, right), 20)[0]
    target, most = ("<= 1", 1.0) if where == "GPU" else ("0.6 of it", 0.6 * theirs)
    return [*figures, Figure(f"Stereo, {where}, ms", ours, theirs, target, ours <= most)]
