"""The output link's commands, in the agent's units. In Soar, SetHeading is `set-heading`."""

import re
from dataclasses import dataclass, field
from typing import Literal

from veto_sim.roomsworld.link.inputs import Word
from veto_sim.roomsworld.link.settings import (
    AngleResolution,
    AngleUnits,
    AngularSpeedUnits,
    LengthUnits,
    LinearSpeedUnits,
)

Status = Literal["accepted", "executing", "interrupted", "complete", "error"]
Switch = Literal["on", "off"]


@dataclass(frozen=True)
class Command:
    @classmethod
    def name(cls) -> str:
        return re.sub(r"(?<!^)(?=[A-Z])", "-", cls.__name__).lower()


@dataclass
class Ticket:
    """How a command is getting on."""

    statuses: list[Status] = field(default_factory=list)
    """Each that it has had."""
    message: str = ""
    """What went wrong."""

    @property
    def status(self) -> Status:
        return self.statuses[-1]

    @property
    def has_ended(self) -> bool:
        return self.status not in ("accepted", "executing")


@dataclass(frozen=True)
class DriveCommand(Command):
    """It holds until the next one."""


@dataclass(frozen=True)
class Motor(DriveCommand):
    """Throttles from -1 to 1."""

    left: float
    right: float


@dataclass(frozen=True)
class SetVelocity(DriveCommand):
    """One that is left out stays as it was."""

    linear_velocity: float | None = None
    angular_velocity: float | None = None


@dataclass(frozen=True)
class SetLinearVelocity(DriveCommand):
    linear_velocity: float


@dataclass(frozen=True)
class SetAngularVelocity(DriveCommand):
    angular_velocity: float


@dataclass(frozen=True)
class SetHeading(DriveCommand):
    yaw: float


@dataclass(frozen=True)
class SetHeadingLinear(DriveCommand):
    yaw: float
    linear_velocity: float


@dataclass(frozen=True)
class Stop(DriveCommand):
    pass


@dataclass(frozen=True)
class Estop(DriveCommand):
    pass


@dataclass(frozen=True)
class EffectorCommand(Command):
    """It asks the world for something."""


@dataclass(frozen=True)
class GetObject(EffectorCommand):
    id: int


@dataclass(frozen=True)
class DropObject(EffectorCommand):
    id: int | None = None


@dataclass(frozen=True)
class DiffuseObject(EffectorCommand):
    id: int


@dataclass(frozen=True)
class DiffuseObjectByWire(EffectorCommand):
    id: int
    color: str


@dataclass(frozen=True)
class SetHeadlight(EffectorCommand):
    setting: Switch


@dataclass(frozen=True)
class SetRoomLight(EffectorCommand):
    setting: Switch


@dataclass(frozen=True)
class OpenDoor(EffectorCommand):
    id: int


@dataclass(frozen=True)
class CloseDoor(EffectorCommand):
    id: int


@dataclass(frozen=True)
class LockDoor(EffectorCommand):
    id: int
    code: int


@dataclass(frozen=True)
class UnlockDoor(EffectorCommand):
    id: int
    code: int


@dataclass(frozen=True)
class AddWaypoint(Command):
    """A coordinate that is left out is the robot's own."""

    id: Word
    x: float | None = None
    y: float | None = None
    z: float | None = None


@dataclass(frozen=True)
class RemoveWaypoint(Command):
    id: Word


@dataclass(frozen=True)
class EnableWaypoint(Command):
    id: Word


@dataclass(frozen=True)
class DisableWaypoint(Command):
    id: Word


@dataclass(frozen=True)
class SendMessage(Command):
    words: tuple[Word, ...]
    destination: str | None = None
    """None for everyone, the sender too."""


@dataclass(frozen=True)
class RemoveMessage(Command):
    id: int


@dataclass(frozen=True)
class ClearMessages(Command):
    pass


@dataclass(frozen=True)
class Translation:
    x: float = 0.0
    y: float = 0.0
    z: float = 0.0


@dataclass(frozen=True)
class Pid:
    p: float | None = None
    i: float | None = None
    d: float | None = None


@dataclass(frozen=True)
class PidGains:
    heading: Pid | None = None
    angular: Pid | None = None
    linear: Pid | None = None


@dataclass(frozen=True)
class Configure(Command):
    """What is left out stays as it was."""

    length_units: LengthUnits | None = None
    angle_units: AngleUnits | None = None
    angle_resolution: AngleResolution | None = None
    linear_speed_units: LinearSpeedUnits | None = None
    angular_speed_units: AngularSpeedUnits | None = None
    pose_translation: Translation | None = None
    pid_gains: PidGains | None = None
    visible_time: float | None = None


BY_NAME: dict[str, type[Command]] = {
    kind.name(): kind
    for family in (Command, DriveCommand, EffectorCommand)
    for kind in family.__subclasses__()
    if not kind.__subclasses__()
}
