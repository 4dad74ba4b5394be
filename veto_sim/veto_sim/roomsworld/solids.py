"""Keeps a house's shut doors and lying objects solid in the simulator's world."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from veto_mapping.maps.building import BuildingMap
from veto_mapping.maps.roomsworld.plan import Box
from veto_sim.body import Body
from veto_sim.roomsworld.house import House, Standing
from veto_sim.world import World

HEADLIGHT_SHARE = 3.0
"""It drains a battery this many times as fast as standing still does."""


def solid_boxes(house: House) -> list[Box]:
    doors = (house.plan.box_of(door) for door in sorted({*house.closed, *house.locked}))
    return [*doors, *(thing.box for thing in house.things.values() if not thing.carrier)]


def furnished(building: BuildingMap, house: House) -> BuildingMap:
    """For finding free floor."""
    boxes = (np.array(box.corners) for box in solid_boxes(house))
    return replace(building, unmapped=(*building.unmapped, *boxes))


class Solids:
    def __init__(self, house: House, world: World) -> None:
        self._house = house
        self._world = world
        self._rows: dict[Box, int] = {}
        self._version = -1
        self.follow_house()

    def follow_house(self) -> None:
        house = self._house
        if house.version == self._version:
            return
        self._version = house.version
        wanted = dict.fromkeys(solid_boxes(house))
        for box in [box for box in self._rows if box not in wanted]:
            self._world.remove_row(self._rows.pop(box))
        for box in wanted:
            if box not in self._rows:
                self._rows[box] = self._world.add_box(np.array(box.corners))

    def follow_bodies(self, bodies: Mapping[str, Body], seconds: float) -> None:
        """Tell the house where they are, `seconds` after the last call."""
        for name, body in bodies.items():
            self._house.robots[name] = Standing(body.pose, body.model.footprint.radius)
            if name in self._house.headlights:
                body.battery.drain(HEADLIGHT_SHARE * seconds, 0.0)
