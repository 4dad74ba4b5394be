"""What the rules are told of robots and people, and what is done at their request."""

import math
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from geometry_msgs.msg import PoseStamped
from rclpy.publisher import Publisher

from veto_common.geometry import Pose
from veto_common.merged_tracks import Person
from veto_common.ros import convert, topics
from veto_common.ros.node import VetoNode
from veto_common.ros.people import PeopleReader
from veto_msgs import msg
from veto_msgs.srv import Handle
from veto_rules.cycle import HAND, HEAD, PERSON, ROBOT, Effect, Entity, Placement
from veto_rules.rulebook import Rulebook

SILENCE_S = 2.0
HEAD_SIZE, HAND_SIZE = (0.22, 0.18, 0.24), (0.16, 0.1, 0.1)
PERSON_SIZE = (0.3, 0.5, 1.75)
STILL_M, STILL_DEGREES = 0.005, 0.5
"""Less than this is a sensor's jitter, and wakes no rule."""


class RobotsAndPeople:
    """The robots and the people, as the rules see them."""

    def __init__(self, node: VetoNode, book: Rulebook) -> None:
        self.roster: dict[str, Any] = {}
        """Each robot's entry, by its key."""
        self._book = book
        self._heard_at: dict[str, float] = {}
        self._keys_of_viewers: dict[str, set[str]] = {}
        self._telemetry = node.inbox(topics.TELEMETRY)
        self._rosters = node.inbox(topics.ROSTER)
        self._people = node.inbox(topics.PEOPLE)
        self._seen_people = PeopleReader(node)
        self._keys_of_seen: set[str] = set()

    def listen(self) -> None:
        now = time.monotonic()
        for roster in self._rosters.drain()[-1:]:
            self.roster = {f"{ROBOT}:{entry.info.name}": entry for entry in roster.robots}
        states = {f"{ROBOT}:{each.state.name}": each.state for each in self._telemetry.drain()}
        for key in states.keys() & self.roster.keys():
            self._tell(_robot(key, states[key], self.roster[key]), now)
        for viewer, people in {
            each.viewer_id: each.people for each in self._people.drain()
        }.items():
            parts = {part.key: part for person in people for part in _parts_of(person)}
            for key in self._keys_of_viewers.get(viewer, set()) - parts.keys():
                self._heard_at[key] = -math.inf
            self._keys_of_viewers[viewer] = set(parts)
            for part in parts.values():
                self._tell(part, now)
        seen = {each.key: each for each in map(_seen_person, self._seen_people.read())}
        self._heard_at |= dict.fromkeys(self._keys_of_seen - seen.keys(), -math.inf)
        self._keys_of_seen = set(seen)
        for person in seen.values():
            self._tell(person, now)
        for key in [key for key, at in self._heard_at.items() if now - at > SILENCE_S]:
            del self._heard_at[key]
            self._book.forget(key)

    def _tell(self, entity: Entity, now: float) -> None:
        if not all(map(math.isfinite, entity.placement)):
            return
        self._heard_at[entity.key] = now
        if (known := self._book.entities.get(entity.key)) is not None:
            old, new = known.placement, entity.placement
            if (
                math.dist(old[:3], new[:3]) < STILL_M
                and math.dist(old[3:], new[3:]) < STILL_DEGREES
            ):
                entity = entity._replace(placement=old)
        self._book.tell(entity)


def subject_of(key: str) -> str:
    """A robot's name, or the operator's id of a head or a hand."""
    return key.partition(":")[2]


def _robot(key: str, state: Any, entry: Any) -> Entity:
    info = entry.info
    battery = state.battery if math.isfinite(state.battery) else 1.0
    speed = math.copysign(math.hypot(state.linear, state.lateral), state.linear)
    details = {"speed": round(speed, 2), "battery": float(round(100 * battery))}
    return Entity(
        key,
        state.name,
        ROBOT,
        Placement(state.x, state.y, zrot=math.degrees(state.yaw)),
        size=(2 * max(info.front, info.rear), info.width, info.height),
        details=(*details.items(), ("stopped", state.stopped), ("driver", entry.driver_name)),
    )


def _seen_person(person: Person) -> Entity:
    return Entity(
        f"{PERSON}:{person.number}",
        f"seen {person.number}",
        PERSON,
        Placement(person.x, person.y, zrot=math.degrees(person.heading)),
        size=PERSON_SIZE,
        details=(("speed", round(math.hypot(person.vx, person.vy), 2)),),
    )


def _parts_of(person: Any) -> Iterator[Entity]:
    """Someone who looks down on the table-top model is not in the building."""
    if len(person.head) != 7 or person.scale > 1.01:
        return
    head, who = f"{HEAD}:{person.operator_id}", ("person", person.name)
    details = who, ("in-vr", person.in_vr)
    yield Entity(
        head, f"{person.name} head", HEAD, _placed(person.head), size=HEAD_SIZE, details=details
    )
    for side, pose in (("left", person.left_hand), ("right", person.right_hand)):
        if len(pose) == 7:
            key, name = f"{side}:{person.operator_id}", f"{person.name} {side} hand"
            yield Entity(
                key, name, HAND, _placed(pose), head, size=HAND_SIZE, details=(who, ("side", side))
            )


def _placed(pose: Sequence[float]) -> Placement:
    """A head or a hand faces along its own -z. Its angles are those of a robot that faced so."""
    x, y, z, qx, qy, qz, qw = pose
    ahead = -2 * (qx * qz + qw * qy), -2 * (qy * qz - qw * qx), 2 * (qx * qx + qy * qy) - 1
    left_z = -2 * (qx * qz - qw * qy)
    up_z = 2 * (qy * qz + qw * qx)
    pitch = math.atan2(-ahead[2], math.hypot(*ahead[:2]))
    angles = math.atan2(left_z, up_z), pitch, math.atan2(ahead[1], ahead[0])
    return Placement(x, y, z, *map(math.degrees, angles))


REPEAT_AFTER_S = {"warn": 5.0, "send": 2.0, "door": 1.0, "event": 1.0, "sound": 0.5, "stop": 0.2}
"""A rule fires at every small move. The same action is done again only after this long."""
REPEAT_SLOW_S = 0.1
MAX_A_SECOND = 20
"""Of each kind of warning, sound, event and door."""
TIMEOUT_S = 10.0
SOURCE = "a rule"


class Actions:
    """Does what rules have asked for. Any ROS node could do the same, and none gets round the
    gate."""

    def __init__(self, node: VetoNode, complain: Callable[[str], None]) -> None:
        self._node = node
        self._complain = complain
        self._roster: Mapping[str, Any] = {}
        self._done: dict[Effect, float] = {}
        self._invisible: set[str] = set()
        self._colours: dict[str, int] = {}
        self._shown: Any = None
        self._goals: dict[str, Publisher] = {}
        self._waiting: dict[Effect, float] = {}
        self._looks, self._notices = node.publisher(topics.LOOKS), node.publisher(topics.NOTICES)
        self._limits = node.publisher(topics.SPEED_LIMITS)
        self._stop_topic = node.publisher(topics.STOP)
        self._events = node.publisher(topics.EVENTS)
        self._house = node.create_client(Handle, topics.HANDLE_SERVICE)

    def do(self, effects: list[Effect], roster: Mapping[str, Any]) -> None:
        now = time.monotonic()
        self._roster = roster
        self._done = {effect: until for effect, until in self._done.items() if now < until}
        for key in roster.keys() - self._goals.keys():
            self._goals[key] = self._node.publisher(topics.GOAL_POSE.of(subject_of(key)))
        for key in self._goals.keys() - roster.keys():
            self._node.destroy_publisher(self._goals.pop(key))
        waiting, self._waiting = self._waiting, {}
        for effect in (*waiting, *effects):
            kind = str(effect[0])
            if effect in self._done or self._is_too_often(kind):
                continue
            if not self._has_reader(effect) and now < (
                until := waiting.get(effect, now + TIMEOUT_S)
            ):
                self._waiting[effect] = until
                continue
            if pause := REPEAT_AFTER_S.get(kind, REPEAT_SLOW_S * (kind == "slow")):
                self._done[effect] = now + pause
            getattr(self, f"_{kind}")(*effect[1:])
        if effects or self._shown is None:
            self._show_looks()

    def forget_looks(self) -> None:
        self._invisible = set()
        self._colours = {}
        self._show_looks()

    def announce(self, text: str) -> None:
        self._notices.publish(msg.Notice(text=text))

    def _has_reader(self, effect: Effect) -> bool:
        """Rules fire as soon as the lab starts, which may be before DDS has matched the topics."""
        if effect[0] == "send" and effect[1] in self._goals:
            return bool(self._goals[str(effect[1])].get_subscription_count())
        return effect[0] != "door" or bool(self._house.service_is_ready())

    def _is_too_often(self, kind: str) -> bool:
        if kind not in ("warn", "sound", "event", "door"):
            return False
        recent = sum(effect[0] == kind for effect in self._done)
        return recent >= math.ceil(MAX_A_SECOND * REPEAT_AFTER_S[kind])

    def _show_looks(self) -> None:
        looks = msg.Looks(invisible=sorted(self._invisible), coloured=list(self._colours))
        looks.colours = list(self._colours.values())
        if looks != self._shown:
            self._looks.publish(looks)
            self._shown = looks

    def _visible(self, key: str, is_visible: bool) -> None:
        (self._invisible.discard if is_visible or not key else self._invisible.add)(key)

    def _colour(self, key: str, colour: int) -> None:
        if key and colour >= 0:
            self._colours[key] = colour
        else:
            self._colours.pop(key, None)

    def _sound(self, number: int, *at: float) -> None:
        self._notices.publish(msg.Notice(sound=number, at=at))

    def _warn(self, whom: str, text: str) -> None:
        """Of a robot that nobody drives, everyone is told."""
        entry = self._roster.get(whom)
        self._notices.publish(
            msg.Notice(operator_id=entry.driver_id if entry else subject_of(whom), text=text)
        )

    def _slow(self, key: str, linear: float, seconds: float, reason: str) -> None:
        # By speed, so that a milder rule cannot lift a stricter one's limit.
        source = f"{SOURCE} at {linear:.2f}"
        limit = {"linear": linear, "seconds": seconds, "reason": reason or f"{SOURCE} asks for it"}
        self._limits.publish(msg.SpeedLimit(robot=subject_of(key), source=source, **limit))

    def _stop(self, key: str) -> None:
        self._stop_topic.publish(msg.Stop(robot=subject_of(key), by=SOURCE))

    def _send(self, key: str, x: float, y: float, yaw: float) -> None:
        if key in self._roster and self._roster[key].driver_id:
            self._complain(f"A rule cannot send {subject_of(key)} anywhere while a person has it.")
        elif key in self._goals:
            goal = PoseStamped(pose=convert.pose_message(Pose(x, y, yaw)))
            goal.header.stamp = self._node.stamp()
            goal.header.frame_id = "map"
            self._goals[key].publish(goal)

    def _door(self, command: str, door: int) -> None:
        def report(answered: Any) -> None:
            if reason := answered.result().reason:
                self._complain(f"A rule's {command} fails: {reason}")

        if self._house.service_is_ready():
            self._house.call_async(Handle.Request(command=command, id=door)).add_done_callback(
                report
            )
        else:
            self._complain(f"A rule's {command} needs a RoomsWorld for a map.")

    def _event(self, kind: str, text: str, robot: str) -> None:
        self._events.publish(msg.Event(kind=kind, text=text, robot=subject_of(robot)))
