import functools
import http.server
import os
import threading
from contextlib import suppress
from pathlib import Path

import cv2
import numpy as np
import pytest

from veto_robit_aria.camera import Camera

FRAMES, SHADE_STEP = 5, 40


def record(path):
    """The left half grows brighter from frame to frame; the right half is white."""
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"MJPG"), 50, (64, 32))
    for index in range(FRAMES):
        frame = np.full((32, 64, 3), 255, np.uint8)
        frame[:, :32] = index * SHADE_STEP
        writer.write(frame)
    writer.release()
    return str(path)


def is_open(path):
    with suppress(OSError):
        return any(os.path.realpath(link) == path for link in Path("/proc/self/fd").iterdir())
    return None


@pytest.fixture
def camera():
    made = []

    def make(*arguments, **named):
        made.append(Camera(*arguments, **named))
        return made[-1]

    yield make
    for each in made:
        each.close()


@pytest.mark.parametrize("inverted", [False, True])
def test_a_stereo_frame_is_split(camera, tmp_path, wait_until, inverted):
    eyes = camera(record(tmp_path / "film.avi"), stereo=True, inverted=inverted)
    (image,) = wait_until(lambda: eyes.poll(True, 0), "a picture")
    assert image.pixels.shape == image.right.shape == (32, 32, 3)
    assert (image.pixels.mean() > 240, image.right.mean() > 240) == (inverted, not inverted)


def test_it_is_open_only_while_watched(camera, tmp_path, wait_until):
    path = record(tmp_path / "film.avi")
    eye = camera(path)
    assert (eye.poll(False, 0), is_open(path)) == ([], False)
    wait_until(lambda: eye.poll(True, 0) and is_open(path), "a picture")
    assert eye.poll(False, 0) == []
    wait_until(lambda: is_open(path) is False, "the file to be closed")
    assert wait_until(lambda: eye.poll(True, 0), "another picture")[0].right is None


def test_it_says_that_it_is_absent_and_opens_once_it_is_there(camera, tmp_path, wait_until):
    eye = camera(str(tmp_path / "film.avi"))
    assert "cannot be opened" in wait_until(lambda: eye.poll(True, 0) or eye.trouble, "trouble")
    Path(record(tmp_path / "new.avi")).rename(tmp_path / "film.avi")
    wait_until(lambda: eye.poll(True, 0), "a picture")
    assert eye.trouble is None


def test_a_url_gives_only_its_newest_frame_and_hides_its_password(
    camera, tmp_path, wait_until, monkeypatch
):
    monkeypatch.setattr("veto_robit_aria.camera.REOPEN_S", 3600)
    record(tmp_path / "film.avi")
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        address = f"127.0.0.1:{server.server_port}/film.avi"
        eye = camera(f"http://user:secret@{address}")
        eye.poll(True, 0)
        trouble = wait_until(lambda: eye.trouble, "the stream to end")
        (image,) = eye.poll(True, 0)
        eye.close()
        server.shutdown()
    assert trouble == f"The camera http://{address} is not working: its pictures have ceased."
    assert image.pixels[:, :16].mean() == pytest.approx((FRAMES - 1) * SHADE_STEP, abs=5)
