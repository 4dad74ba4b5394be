"""The robots and the people, as the rules see them."""

import math
import time
from collections.abc import Iterator, Sequence
from typing import Any

from veto_common.ros import topics
from veto_common.ros.node import VetoNode
from veto_server.rules.cycle import HAND, HEAD, ROBOT, Entity, Placement
from veto_server.rules.rulebook import Rulebook

SILENCE_S = 2.0
HEAD_SIZE, HAND_SIZE = (0.22, 0.18, 0.24), (0.16, 0.1, 0.1)
STILL_M, STILL_DEGREES = 0.005, 0.5
"""Less than this is a sensor's jitter, and wakes no rule."""


class Company:
    def __init__(self, node: VetoNode, book: Rulebook) -> None:
        self.roster: dict[str, Any] = {}
        """Each robot's entry, by its key."""
        self._book = book
        self._heard_at: dict[str, float] = {}
        self._keys_of_viewers: dict[str, set[str]] = {}
        self._telemetry = node.inbox(topics.TELEMETRY)
        self._rosters = node.inbox(topics.ROSTER)
        self._people = node.inbox(topics.PEOPLE)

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
    info, battery = entry.info, state.battery if math.isfinite(state.battery) else 1.0
    details = {"speed": round(state.linear, 2), "battery": float(round(100 * battery))}
    return Entity(
        key,
        state.name,
        ROBOT,
        Placement(state.x, state.y, zrot=math.degrees(state.yaw)),
        size=(2 * max(info.front, info.rear), info.width, info.height),
        details=(*details.items(), ("stopped", state.stopped), ("driver", entry.driver_name)),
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
    left_z, up_z = -2 * (qx * qz - qw * qy), 2 * (qy * qz + qw * qx)
    pitch = math.atan2(-ahead[2], math.hypot(*ahead[:2]))
    angles = math.atan2(left_z, up_z), pitch, math.atan2(ahead[1], ahead[0])
    return Placement(x, y, z, *map(math.degrees, angles))
