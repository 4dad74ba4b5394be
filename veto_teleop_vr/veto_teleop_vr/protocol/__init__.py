"""The operator protocol: MessagePack over one WebSocket. These types generate the TypeScript.

Every struct is an array of its fields; a message or an event starts with its tag. Fields are
only ever added at the end, with a default. Poses are in the map frame, in metres and radians.
A message with a `request` number is answered by a Reply.
"""

from veto_teleop_vr.protocol.basics import *
from veto_teleop_vr.protocol.behaviour import *
from veto_teleop_vr.protocol.experiments import *
from veto_teleop_vr.protocol.link import *
from veto_teleop_vr.protocol.people import *
from veto_teleop_vr.protocol.robots import *
from veto_teleop_vr.protocol.scene import *
from veto_teleop_vr.protocol.surfaces import *
from veto_teleop_vr.protocol.tracking import *
from veto_teleop_vr.protocol.video import *
from veto_teleop_vr.protocol.world import *

ClientMessage = (
    LinkMessage
    | RobotMessage
    | WorldMessage
    | PeopleMessage
    | SceneMessage
    | VideoMessage
    | ExperimentMessage
    | BehaviourMessage
    | TrackingMessage
)
Event = (
    LinkEvent
    | RobotEvent
    | WorldEvent
    | PeopleEvent
    | SceneEvent
    | VideoEvent
    | ExperimentEvent
    | BehaviourEvent
    | TrackingEvent
    | SurfaceEvent
)
Request = RobotRequest | SaveMap
"""Those that the uplink carries."""


class Frame(Record):
    """Every server message. At least four a second come, unless WINDOW are unanswered."""

    number: int
    events: list[Event]
