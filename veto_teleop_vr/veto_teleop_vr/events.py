"""The protocol's events, made from ROS messages."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from veto_common.ros import convert
from veto_teleop_vr import packing, protocol
from veto_teleop_vr.tile_shelf import Key

CENTIMETRES = packing.centimetres(convert.METRES).astype(np.int16)


def from_update(update: Any) -> Iterator[protocol.Event]:
    state = update.state
    yield protocol.State(
        robot=state.name,
        beacon=state.beacon,
        x=state.x,
        y=state.y,
        yaw=state.yaw,
        localized=state.localized,
        confidence=state.confidence,
        linear=state.linear,
        angular=state.angular,
        throttle=state.throttle,
        battery=None if math.isnan(state.battery) else state.battery,
        bumpers=state.bumpers,
        stopped=state.stopped,
        hold=state.hold,
        hold_detail=state.hold_detail,
        source=state.source,
        hazard=state.hazard,
        hazard_entries=state.hazard_entries,
        bumps=state.bumps,
    )
    if update.has_readings:
        lasers = list(map(_laser, update.lasers))
        sonar = packing.pack_sonar(convert.sonar_from(update.sonar)) if update.sonar else b""
        yield protocol.Readings(state.name, state.x, state.y, state.yaw, lasers, sonar)
    if update.has_proximity:
        walls, obstacles = (
            packing.pack_points(convert.rows_from(points, 3), state.x, state.y) if points else b""
            for points in (update.near_walls, update.near_obstacles)
        )
        yield protocol.Proximity(state.name, state.x, state.y, walls, obstacles)


def from_route(route: Any) -> protocol.Route:
    x, y, yaw = route.goal.tolist()
    goal = protocol.Place("goal", "", x, y, None if math.isnan(yaw) else yaw)
    return protocol.Route(
        robot=route.robot,
        goal_id=route.goal_id,
        phase=route.phase,
        detail=route.detail,
        goal=None if math.isnan(x) else goal,
        waypoints=route.waypoints.tolist(),
    )


def from_roster(roster: Any) -> list[protocol.Robot]:
    return [
        protocol.Robot(
            name=entry.info.name,
            model=entry.info.model,
            front=entry.info.front,
            rear=entry.info.rear,
            width=entry.info.width,
            height=entry.info.height,
            max_linear=entry.info.max_linear,
            max_angular=entry.info.max_angular,
            online=entry.online,
            driver_id=entry.driver_id,
            driver_name=entry.driver_name,
            askers=list(map(protocol.Asker, entry.asking_ids, entry.asking_names)),
            seized=bool(entry.seized_by),
        )
        for entry in roster.robots
    ]


def from_world(world: Any) -> protocol.World:
    return protocol.World(
        name=world.name,
        level="",
        bounds=world.bounds.tolist(),
        places=_places(world.places),
        zones=[protocol.Zone(zone.kind, zone.name, list(zone.points)) for zone in world.zones],
        live=world.live,
    )


def from_rooms(rooms: Any) -> protocol.Rooms:
    return protocol.Rooms(_places(rooms.rooms))


def from_tile_update(update: Any) -> tuple[dict[Key, int], list[protocol.Tile]]:
    numbers = update.index.tolist()
    keys = zip(numbers[::3], numbers[1::3], strict=False)
    tiles = [protocol.Tile(t.column, t.row, t.digest, t.data.tobytes()) for t in update.tiles]
    return dict(zip(keys, numbers[2::3], strict=False)), tiles


def _laser(fan: Any) -> protocol.Laser:
    deltas = packing.deltas(CENTIMETRES.take(np.frombuffer(fan.ranges_mm, np.uint16)))
    return protocol.Laser(fan.x, fan.y, fan.z, fan.first_angle, fan.step, deltas)


def _places(messages: Any) -> list[protocol.Place]:
    places = map(convert.place_from, messages)
    return [protocol.Place(p.kind, p.name, p.x, p.y, p.yaw) for p in places]
