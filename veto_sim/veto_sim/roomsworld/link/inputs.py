"""The input link. Lengths, angles and speeds are in the units that the agent has configured:
at first metres, whole degrees, and those a second."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

from veto_sim.roomsworld.house import DoorState
from veto_sim.roomsworld.layout import Direction
from veto_sim.roomsworld.link.settings import Point, Settings

Word = int | float | str


class RobotPose(NamedTuple):
    """The velocities are along the map's axes."""

    x: float
    y: float
    z: float
    yaw: float
    x_velocity: float
    y_velocity: float
    z_velocity: float
    yaw_velocity: float


class Robot(NamedTuple):
    name: str
    area: int
    """-1 outside all areas."""
    headlight: bool
    battery: float
    """Percent."""
    pose: RobotPose
    carry: int | None


class Configuration(NamedTuple):
    settings: Settings
    pose_translation: Point
    top_linear: float
    top_angular: float
    length: float
    width: float
    height: float
    wheelbase: float
    range_count: int
    field_of_view: float
    manipulation_distance_min: float
    manipulation_distance_max: float


class Waypoint(NamedTuple):
    id: Word
    x: float
    y: float
    z: float
    distance: float
    yaw: float
    relative_bearing: float
    abs_relative_bearing: float


class Message(NamedTuple):
    id: int
    sender: str
    words: tuple[Word, ...]


class Range(NamedTuple):
    id: int
    distance: float
    relative_bearing: float


class Door(NamedTuple):
    id: int
    state: DoorState


class Gateway(NamedTuple):
    id: int
    direction: Direction
    to: tuple[int, ...]
    door: Door | None
    x: float
    y: float
    z: float
    distance: float


class Wall(NamedTuple):
    id: int
    direction: Direction
    open: bool
    to: tuple[int, ...]
    x: float
    y: float
    z: float
    distance: float


class Area(NamedTuple):
    id: int
    type: Literal["room", "door"]
    light: bool
    gateways: list[Gateway]
    walls: list[Wall]


class SeenObject(NamedTuple):
    id: int
    visible: bool
    """Otherwise it lingers, as it was last seen."""
    properties: Mapping[str, float | str]
    x: float
    y: float
    z: float
    distance: float


class Input(NamedTuple):
    time: float
    """Seconds."""
    robot: Robot
    configuration: Configuration
    waypoints: list[Waypoint]
    messages: list[Message]
    area: Area | None
    """The last one that the robot was in."""
    objects: list[SeenObject]
    lidar: list[Range]
