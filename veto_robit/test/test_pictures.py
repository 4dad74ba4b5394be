import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from veto_common.errors import VetoError
from veto_robit.driver import DriverSetup
from veto_robit.jpeg import LONGEST_SIDE, JpegEncoder
from veto_robit.model import load_model
from veto_robit.ros_driver.driver import RosDriver


def decoded(jpeg):
    return cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR)


@pytest.fixture(scope="module")
def raw():
    """The pixels of a ROS image."""
    messages = pytest.importorskip("sensor_msgs.msg")
    from veto_robit.ros_driver.camera import pixels_of

    return lambda **fields: pixels_of(messages.Image(**fields))


def test_a_large_picture_is_shrunk_and_keeps_its_shape():
    picture = decoded(JpegEncoder().encode(np.full((1080, 1920, 3), (200, 100, 0), np.uint8)))
    assert picture.shape == (540, LONGEST_SIDE, 3)
    assert picture.mean(axis=(0, 1)) == pytest.approx((200, 100, 0), abs=3)


@pytest.mark.parametrize(
    "pixels", [np.zeros((0, 4), np.uint8), np.zeros((4, 4)), np.zeros((4, 4, 2), np.uint8)]
)
def test_what_is_no_picture_is_refused(pixels):
    with pytest.raises(ValueError, match="shape"):
        JpegEncoder().encode(pixels)


@pytest.mark.parametrize(
    ("encoding", "pixel", "bgr"),
    [
        ("rgb8", [250, 120, 10], (10, 120, 250)),
        ("bgra8", [10, 120, 250, 255], (10, 120, 250)),
        ("mono8", [90], (90, 90, 90)),
    ],
)
def test_a_ros_image_with_padded_rows_keeps_its_colours(raw, encoding, pixel, bgr):
    row = pixel * 8 + [0] * 3
    pixels = raw(encoding=encoding, width=8, height=8, step=len(row), data=row * 8)
    assert decoded(JpegEncoder().encode(pixels)).mean(axis=(0, 1)) == pytest.approx(bgr, abs=3)


@given(
    st.sampled_from(["rgb8", "mono8", "16UC1"]), *[st.integers(0, 6)] * 3, st.binary(max_size=12)
)
def test_a_ros_image_is_read_whole_or_refused(raw, encoding, width, height, step, data):
    try:
        pixels = raw(encoding=encoding, width=width, height=height, step=step, data=data)
    except ValueError as error:
        assert str(error).startswith("their ")  # noqa: PT017
    else:
        assert decoded(JpegEncoder().encode(pixels)).shape == (height, width, 3)


def test_a_ros_robot_has_the_eyes_that_its_options_name():
    def camera(**options):
        return RosDriver(DriverSetup("tb", load_model("generic"), options)).model.camera

    assert camera() is None
    assert camera(camera="image/compressed").baseline == 0
    assert camera(camera="left", camera_right="right").baseline > 0
    with pytest.raises(VetoError, match="both must be compressed or both raw"):
        camera(camera="left/compressed", camera_right="right")
    with pytest.raises(VetoError, match="the topics would loop"):
        camera(camera="/tb/camera/image_raw/compressed")
