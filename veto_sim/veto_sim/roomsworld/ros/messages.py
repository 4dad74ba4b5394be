"""Between a house and its ROS messages."""

from typing import Any

from veto_common.places import Zone
from veto_common.ros.convert import zone_message
from veto_msgs import msg
from veto_sim.roomsworld.house import House, Thing

SAME_FIELDS = ("id", "name", "x", "y", "length", "width", "carrier")


def areas_message(house: House) -> Any:
    """Each area is a zone of the kind room, door or storage, and is named by its id."""
    plan, zones = house.plan, []
    for area in range(len(plan.rectangles)):
        kind = (
            "door" if area in plan.doors else "storage" if area == house.world.storage else "room"
        )
        zones.append(zone_message(Zone(kind, str(area), plan.box_of(area).corners)))
    return msg.World(name=house.world.config.path.stem, zones=zones)


def house_message(house: House) -> Any:
    things = [
        msg.Thing(
            **{field: getattr(thing, field) for field in SAME_FIELDS},
            keys=list(thing.properties),
            values=list(thing.properties.values()),
        )
        for thing in house.things.values()
    ]
    return msg.House(
        closed=sorted(house.closed),
        locked=sorted(house.locked),
        dark=sorted(house.dark),
        headlights=sorted(house.headlights),
        things=things,
        stored=house.stored,
        blocks=house.blocks,
    )


def follow(house: House, message: Any) -> None:
    """Make a copy of the house like the real one. The doors' codes are not told."""
    house.closed, house.locked = set(message.closed), dict.fromkeys(message.locked, 0)
    house.dark, house.headlights = set(message.dark), set(message.headlights)
    house.things = {
        thing.id: Thing(
            **{field: getattr(thing, field) for field in SAME_FIELDS},
            properties=dict(zip(thing.keys, thing.values, strict=False)),
        )
        for thing in message.things
    }
    house.note_change()
