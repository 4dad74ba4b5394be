"""What robots, operators and rules can do to a house."""

import math
import re
from collections.abc import Callable
from typing import NamedTuple

from veto_common.errors import VetoError, suggest
from veto_common.geometry import Pose
from veto_mapping.maps.roomsworld.plan import NOWHERE
from veto_sim.roomsworld.house import House, Thing, overlap

REACH_M = 1.0
"""To an object that has no size. It is also how far ahead one is put down."""
OWN = -1
"""As an id: the robot's own room, or what it carries."""


class Deed(NamedTuple):
    robot: str
    """Empty for a door, or for a room's light, that is worked from afar."""
    command: str
    id: int = OWN
    detail: str = ""


class DeedError(VetoError):
    """Its text is a sentence for the agent or the operator."""


def perform(house: House, deed: Deed) -> str:
    """Returns why it cannot be done, or else nothing."""
    try:
        if deed.command not in _EFFECTORS:
            raise DeedError(f"There is no such command; {suggest(deed.command[:40], _EFFECTORS)}")
        _EFFECTORS[deed.command](house, deed)
    except DeedError as error:
        return str(error)
    house.note_change()
    return ""


def _get(house: House, deed: Deed) -> None:
    if held := house.carried_by(deed.robot):
        raise DeedError(f"{deed.robot} carries {held.name} already.")
    _within_reach(house, deed).carrier = deed.robot


def _drop(house: House, deed: Deed) -> None:
    pose, thing = _pose(house, deed), house.carried_by(deed.robot)
    if not thing:
        raise DeedError(f"{deed.robot} carries nothing.")
    x, y, _ = pose.compose(Pose(REACH_M))
    if not (spot := house.spot_for(thing, x, y, house.plan.area_at(pose.x, pose.y))):
        raise DeedError(f"There is no room for {thing.name} here.")
    (thing.x, thing.y), thing.carrier = spot, ""


def _diffuse(house: House, deed: Deed) -> None:
    thing = _within_reach(house, deed)
    properties = thing.properties
    # The original's files say `diffusible = key`, and its code looks for `diffusable`.
    if properties.get("diffusible", properties.get("diffusable", "false")).lower() == "false":
        raise DeedError(f"{thing.name} cannot be defused.")
    wire = properties.get("diffuse-wire", properties.get("diffuse-color", ""))
    if deed.command.endswith("wire") and not (wire and deed.detail.lower() == wire.lower()):
        raise DeedError("That is the wrong wire.")
    properties["diffused"] = "true"


def _set_headlight(house: House, deed: Deed) -> None:
    _pose(house, deed)
    (house.headlights.add if _is_on(deed) else house.headlights.discard)(deed.robot)


def _set_room_light(house: House, deed: Deed) -> None:
    area = house.plan.area_at(*_pose(house, deed)[:2]) if deed.id == OWN else deed.id
    if not 0 <= area < len(house.plan.rectangles):
        raise DeedError("The robot is in no room." if area == NOWHERE else "There is no such room.")
    (house.dark.discard if _is_on(deed) else house.dark.add)(area)


def _open(house: House, deed: Deed) -> None:
    if _door(house, deed) in house.locked:
        raise DeedError(f"Door {deed.id} is locked.")
    house.closed.discard(deed.id)


def _close(house: House, deed: Deed) -> None:
    if house.door_state(_door(house, deed)) != "open":
        return
    box = house.plan.box_of(deed.id)
    lying = (thing.name for thing in house.things_in(deed.id) if overlap(thing.box, box))
    if what := house.robot_in(box) or next(lying, ""):
        raise DeedError(f"{what} is in the doorway.")
    house.closed.add(deed.id)


def _lock(house: House, deed: Deed) -> None:
    if (state := house.door_state(_door(house, deed))) != "closed":
        raise DeedError(f"Door {deed.id} is {state}; only a closed one can be locked.")
    house.locked[deed.id] = _code(deed)
    house.closed.remove(deed.id)


def _unlock(house: House, deed: Deed) -> None:
    if _door(house, deed) not in house.locked:
        raise DeedError(f"Door {deed.id} is not locked.")
    if house.locked[deed.id] != _code(deed):
        raise DeedError("That is the wrong code.")
    del house.locked[deed.id]
    house.closed.add(deed.id)


def _pose(house: House, deed: Deed) -> Pose:
    if deed.robot not in house.robots:
        raise DeedError(f"It is not known where '{deed.robot[:40]}' is.")
    return house.robots[deed.robot].pose


def _within_reach(house: House, deed: Deed) -> Thing:
    pose = _pose(house, deed)
    if not (thing := house.things.get(deed.id)):
        raise DeedError(f"There is no object {deed.id}.")
    if thing.carrier not in ("", deed.robot):
        raise DeedError(f"{thing.carrier} carries {thing.name}.")
    reach = math.hypot(REACH_M, max(thing.length, thing.width) / 2)
    if not thing.carrier and math.hypot(thing.x - pose.x, thing.y - pose.y) > reach:
        raise DeedError(f"{thing.name} is out of reach.")
    return thing


def _door(house: House, deed: Deed) -> int:
    if deed.id not in house.plan.doors:
        raise DeedError(f"There is no door {deed.id}.")
    return deed.id


def _code(deed: Deed) -> int:
    if not re.fullmatch(r"-?[0-9]{1,10}", deed.detail.strip()) or abs(int(deed.detail)) >= 2**31:
        raise DeedError("A code is a whole number of up to nine digits.")
    return int(deed.detail)


def _is_on(deed: Deed) -> bool:
    if deed.detail.lower() not in ("on", "off"):
        raise DeedError("The setting must be on or off.")
    return deed.detail.lower() == "on"


_EFFECTORS: dict[str, Callable[[House, Deed], None]] = {
    "get-object": _get,
    "drop-object": _drop,
    "diffuse-object": _diffuse,
    "diffuse-object-by-wire": _diffuse,
    "set-headlight": _set_headlight,
    "set-room-light": _set_room_light,
    "open-door": _open,
    "close-door": _close,
    "lock-door": _lock,
    "unlock-door": _unlock,
}
