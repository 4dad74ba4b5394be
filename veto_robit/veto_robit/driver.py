"""The interface between VETO and a robot. A driver implements `Driver` and nothing else."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from importlib.metadata import entry_points

from veto_common.errors import VetoError, suggest
from veto_common.geometry import Floats, Pose
from veto_common.health import Health
from veto_robit.model import RobotModel

ENTRY_POINT_GROUP = "veto.drivers"


@dataclass(frozen=True)
class Odometry:
    """The pose must not jump while the driver lives, not even when the robot reboots."""

    pose: Pose
    linear: float
    angular: float


@dataclass(frozen=True)
class Scan:
    """A scan in the laser's own frame. Ranges follow REP 117."""

    ranges: Floats
    angle_min: float
    angle_step: float
    range_min: float
    range_max: float


@dataclass(frozen=True)
class Sonar:
    ranges: Mapping[int, float]
    """By the transducer's index in the model, for those that reported. +Inf is no echo."""


@dataclass(frozen=True)
class Bumpers:
    """Each from the robot's left to its right."""

    front: tuple[bool, ...]
    rear: tuple[bool, ...]


@dataclass(frozen=True)
class Battery:
    volts: float = math.nan
    charge: float = math.nan
    """0 to 1."""
    charging: bool = False


Reading = Odometry | Scan | Sonar | Bumpers | Battery


@dataclass(frozen=True)
class DriverSetup:
    name: str
    model: RobotModel
    options: Mapping[str, str] = field(default_factory=dict)
    """The robot's keys in the lab file that belong to its driver."""


class Driver(ABC):
    """No method may block: they all run on the thread of the safety gate."""

    OPTIONS: Mapping[str, str] = {}
    """The lab file keys that this driver takes, each with its description."""
    FILE_OPTIONS: tuple[str, ...] = ()
    """Those of them that name a file, relative to the lab file. They arrive as absolute paths."""

    def __init__(self, setup: DriverSetup) -> None:
        """Check the options and raise VetoError for a bad one. `veto check` constructs drivers
        too, so leave the hardware alone until the first `poll`."""
        self.name = setup.name
        self.model = setup.model

    @abstractmethod
    def poll(self, now: float) -> Iterable[Reading]:
        """Connect if need be, and return what has been read since the last call.

        Called 50 times a second with the monotonic time.
        """

    @abstractmethod
    def move(self, linear: float, angular: float) -> None:
        """Set the speed in m/s and rad/s. Repeated while the robot is driven, and followed by
        zeros; not called while it is idle."""

    @abstractmethod
    def health(self) -> Health:
        """ERROR means that the robot cannot move. The operator is shown the message."""

    def close(self) -> None:  # noqa: B027 (optional)
        """Leave the robot stopped, and let go of the hardware."""


def driver_names() -> list[str]:
    return sorted(entry_points(group=ENTRY_POINT_GROUP).names)


def driver_class(name: str) -> type[Driver]:
    for entry in entry_points(group=ENTRY_POINT_GROUP, name=name):
        found: type[Driver] = entry.load()
        return found
    raise VetoError(f"unknown driver '{name}'; {suggest(name, driver_names())}")
