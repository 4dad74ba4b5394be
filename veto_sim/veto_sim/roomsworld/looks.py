"""How a house's doors and objects look to a camera."""

from PIL import ImageColor

from veto_sim.cameras.moment import Block
from veto_sim.roomsworld.house import House, Thing

DOOR, LOCKED_DOOR, PLAIN = 0xC39562, 0x9C3B32, 0xB4BAC0
DOOR_HEIGHT_M = 2.05
MOST_BLOCKS = 2000
"""A moment must fit in one message."""


def blocks_of(house: House) -> tuple[Block, ...]:
    doors = (
        Block(
            *house.plan.box_of(door), DOOR_HEIGHT_M, LOCKED_DOOR if door in house.locked else DOOR
        )
        for door in sorted({*house.closed, *house.locked})
    )
    things = (
        Block(*thing.box, _height(thing), _colour(thing))
        for thing in house.things.values()
        if not thing.carrier
    )
    return (*doors, *things)[:MOST_BLOCKS]


def _height(thing: Thing) -> float:
    return max(thing.length, thing.width) * (2 if thing.properties.get("height") == "tall" else 1)


def _colour(thing: Thing) -> int:
    try:
        red, green, blue, *_ = ImageColor.getrgb(thing.properties.get("color", "").replace("_", ""))
    except ValueError:
        return PLAIN
    return red << 16 | green << 8 | blue
