"""A robot's camera, as the lab file gives it to the node."""

import json
from collections.abc import Iterable
from typing import NamedTuple

from veto_common.errors import VetoError

DEFAULT_VOXEL_M, DEFAULT_MEGABYTES = 0.04, 400
VOXELS_M, MEGABYTES = (0.005, 0.5), (10, 100_000)
DRIVER_DELAY_S = 0.08
"""A driver stamps a picture when it comes. This is about right for the simulator's."""


class CameraSetup(NamedTuple):
    robot: str
    first: str
    second: str
    is_stereo: bool
    calibration: tuple[str, ...] = ()
    """Files, in place of the CameraInfo topics."""
    delay: float = 0.0
    """How long before its stamp a picture was taken, s."""

    @property
    def has_depth(self) -> bool:
        """An ordinary camera has only its `second` topic."""
        return bool(self.first)


def to_json(cameras: Iterable[CameraSetup]) -> str:
    return json.dumps([camera._asdict() for camera in cameras])


def from_json(text: str) -> list[CameraSetup]:
    try:
        return [CameraSetup(**each) for each in json.loads(text or "[]")]
    except (ValueError, TypeError):
        raise VetoError(
            f"parameter cameras must be JSON: a list, each with {', '.join(CameraSetup._fields)}."
        ) from None
