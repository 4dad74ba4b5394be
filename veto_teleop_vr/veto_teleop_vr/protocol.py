"""The operator protocol: MessagePack over one WebSocket. These types generate the TypeScript.

Every struct is an array of its fields; a message or an event starts with its tag. Fields are
only ever added at the end, with a default. Poses are in the map frame, in metres and radians.
"""

from typing import Annotated, Literal

import msgspec

VERSION = 1
WINDOW = 2
"""Frames that the server sends ahead of the client's acknowledgement."""
MAX_MESSAGE_BYTES = 4096
MAX_MESSAGES_PER_SECOND = 500
TILE_M = 6.4
"""The side of a live level's tiles. Tile (0, 0) has its lowest corner at the map's origin."""

Name = Annotated[str, msgspec.Meta(max_length=64)]
Count = Annotated[int, msgspec.Meta(ge=0, lt=2**32)]
# The bounds also refuse NaN and infinity.
Speed = Annotated[float, msgspec.Meta(ge=-100, le=100)]
Beacon = Annotated[float, msgspec.Meta(ge=0, le=1e12)]
Coordinate = Annotated[float, msgspec.Meta(ge=-1e7, le=1e7)]
SubscriptionLevel = Literal["none", "partial", "full"]


class Record(msgspec.Struct, array_like=True):
    pass


class Hello(Record, tag=0):
    """The client's first message."""

    version: int
    key: Annotated[str, msgspec.Meta(max_length=256)]
    name: Name


class Ack(Record, tag=1):
    """This frame and all before it have been handled."""

    frame: Count


class Subscribe(Record, tag=2):
    """Every robot starts at partial (state and proximity); full adds its readings."""

    robot: Name
    level: SubscriptionLevel


class Take(Record, tag=3):
    """Ask for a robot's lease. An operator holds one lease at a time."""

    request: Count
    robot: Name


class Release(Record, tag=4):
    request: Count
    robot: Name


class Drive(Record, tag=5):
    """Sent 20 times a second while the deadman is held, then with deadman false."""

    robot: Name
    linear: Speed
    angular: Speed
    deadman: bool
    pressed_at: Beacon
    """The robot's newest beacon when the deadman was pressed."""
    beacon: Beacon
    """The robot's newest beacon now."""
    novice: bool = False
    """Asks the gate for its lower caps."""


class Stop(Record, tag=6):
    """Latch the stop of one robot, or of all for an empty name. Anyone may."""

    robot: Name


class ResetStop(Record, tag=7):
    request: Count
    robot: Name


class GoTo(Record, tag=8):
    """The lease holder sends the robot to a goal; `Route` events say how it goes.

    The robot moves only while its operator keeps sending `Drive` with deadman false and a fresh
    beacon. A `Drive` with the deadman held cancels the goal.
    """

    request: Count
    robot: Name
    x: Coordinate
    y: Coordinate
    yaw: Coordinate | None
    beacon: Beacon


class CancelGoal(Record, tag=9):
    request: Count
    robot: Name


class SetPose(Record, tag=10):
    """The lease holder tells the robot's localisation where the robot is."""

    request: Count
    robot: Name
    x: Coordinate
    y: Coordinate
    yaw: Coordinate


class SaveMap(Record, tag=11):
    """Save a live map. The reply's `reason` says where it went, or why not. Anyone may."""

    request: Count


class WantTiles(Record, tag=12):
    """On the socket `/tiles` only: asks for one TileBatch, nearest to this point first."""

    x: Coordinate
    y: Coordinate


RobotRequest = Take | Release | ResetStop | GoTo | CancelGoal | SetPose
Request = RobotRequest | SaveMap
"""Each is answered by a Reply."""
ClientMessage = Hello | Ack | Subscribe | Drive | Stop | WantTiles | Request


class Welcome(Record, tag=32):
    version: int
    operator_id: str


class Refused(Record, tag=33):
    """Why the server is closing the connection."""

    reason: str


class Reply(Record, tag=34):
    request: int
    ok: bool
    reason: str


class Robot(Record):
    name: str
    model: str
    front: float
    rear: float
    width: float
    height: float
    max_linear: float
    max_angular: float
    online: bool
    driver_id: str
    """The operator who holds the lease; empty when nobody does."""
    driver_name: str


class Roster(Record, tag=35):
    robots: list[Robot]


class Place(Record):
    kind: str
    name: str
    x: float
    y: float
    yaw: float | None


class Zone(Record):
    kind: str
    name: str
    points: list[float]
    """x, y pairs: two make a line, more make a polygon."""


class World(Record, tag=36):
    name: str
    level: str
    """The path of the level's .glb, to fetch with `Authorization: Bearer KEY`; empty if live."""
    bounds: list[float]
    """xmin, ymin, xmax, ymax."""
    places: list[Place]
    zones: list[Zone]
    live: bool = False
    """The map is being made, and the level comes as tiles on the socket `/tiles`."""


class State(Record, tag=37):
    robot: str
    beacon: float
    x: float
    y: float
    yaw: float
    localized: bool
    confidence: float
    linear: float
    angular: float
    throttle: float
    """The commanded share of the top speed, -1 to 1."""
    battery: float | None
    bumpers: int
    """A bit for each pressed bumper: front ones from bit 0, rear ones from bit 16."""
    stopped: bool
    hold: str
    """Why the gate holds the robot back, as a code; empty when it does not."""
    hold_detail: str
    source: str
    """Who is driving: operator, navigator, cmd_vel, or empty."""
    hazard: str
    """The name of a hazard zone that the robot is in, or empty."""
    hazard_entries: int
    bumps: int


class Laser(Record):
    x: float
    y: float
    z: float
    first_angle: float
    step: float
    deltas_cm: list[int]
    """Each beam's range less the one before it, which mostly fits a byte. Range 0 is no hit."""


class Readings(Record, tag=38):
    """A robot's distance readings in its base_link frame, with that frame's pose."""

    robot: str
    x: float
    y: float
    yaw: float
    lasers: list[Laser]
    sonar: bytes
    """Little-endian int16 rows: x, y, z in mm, yaw in mrad, range in mm (0 is no echo)."""


class Proximity(Record, tag=39):
    """What is close to a robot. Replaces that robot's earlier points."""

    robot: str
    x: float
    y: float
    walls: bytes
    """Little-endian int16 rows of cm: x and y from the point above, along the map's axes, and z."""
    obstacles: bytes
    """The same, for points that the map does not explain."""


class Route(Record, tag=40):
    """A robot's goal, and how it is going."""

    robot: str
    goal_id: str
    """For an operator's goal, `operator_id:request`."""
    phase: str
    """idle, planning, driving, arrived, failed or cancelled."""
    detail: str
    goal: Place | None
    waypoints: list[float]
    """x, y pairs."""


class Rooms(Record, tag=41):
    rooms: list[Place]
    """Of kind room, corridor or hall, each at a point well inside."""


Event = Welcome | Refused | Reply | Roster | World | State | Readings | Proximity | Route | Rooms


class Frame(Record):
    """Every server message. At least four a second come, unless WINDOW are unanswered."""

    number: int
    events: list[Event]


class Tile(Record):
    column: int
    row: int
    digest: int
    data: bytes


class TileBatch(Record):
    """Every server message on `/tiles`. It answers a WantTiles, as soon as there is news."""

    tiles: list[Tile]
    keys: list[int] | None
    """Column, row pairs of all the level's tiles, when that list is news. Drop any other tile."""
    textures: bytes
    """A JPEG of square textures, one below the other, when it is news."""
    waiting: int
    """Tiles that did not fit in this batch."""
