"""What fills the level for `frame`: objects, zones, and scripted people who send robots about."""

import asyncio
import contextlib
import itertools
from collections.abc import AsyncIterator

import numpy as np

from veto_common.geometry import Floats
from veto_mapping.maps.building import Grid
from veto_teleop_vr import protocol
from veto_teleop_vr.client import Client, LabError, connect
from veto_teleop_vr.scene_client import SceneClient, adding

OBJECTS, ZONES, PEOPLE, SENDERS = 200, 10, 8, 2
RECOGNISED = 100
NEAREST_M2 = 600
"""All stands on this much floor around the robots, so that little can be culled."""
CHANGES_AN_EDIT = 20
SQUARE = [(0.0, 0.0), (0.5, 0.0), (0.5, 0.5), (0.0, 0.5)]


@contextlib.asynccontextmanager
async def crowd(url: str, grid: Grid, seed: int) -> AsyncIterator[None]:
    async with connect(url) as lab:
        first = await lab.next_state("r0")
        spots = _spots(grid, np.array([first.x, first.y]), seed)
        await _furnish(SceneClient(lab), spots)
    people = [
        asyncio.create_task(_person(url, number, first, spots[number::PEOPLE]))
        for number in range(PEOPLE)
    ]
    try:
        yield
        for person in people:
            if person.done():
                person.result()
    finally:
        for person in people:
            person.cancel()
        await asyncio.wait(people)


def _spots(grid: Grid, centre: Floats, seed: int) -> Floats:
    free = grid.to_world(np.argwhere(grid.free)[:, ::-1])
    nearest = np.argsort(np.hypot(*(free - centre).T))[: int(NEAREST_M2 / grid.resolution**2)]
    spots: Floats = free[np.random.default_rng(seed).choice(nearest, OBJECTS + 2 * ZONES)]
    return spots


async def _furnish(scene: SceneClient, spots: Floats) -> None:
    assets = itertools.cycle(asset.id for asset in (await scene.scene()).assets)
    places = spots.tolist()
    changes = [
        *(adding("object", "Thing", asset=next(assets), x=x, y=y) for x, y in places[:OBJECTS]),
        *(adding("hazard", "Oil", points=SQUARE, x=x, y=y) for x, y in places[OBJECTS:-ZONES]),
        *(adding("goal", f"Goal {n}", x=x, y=y) for n, (x, y) in enumerate(places[-ZONES:])),
    ]
    for change in changes[:RECOGNISED]:
        change.node.status, change.node.size = "seen", [0.6, 0.6, 0.9]
    for start in range(0, len(changes), CHANGES_AN_EDIT):
        await scene.edit(*changes[start : start + CHANGES_AN_EDIT])


async def _person(url: str, number: int, near: protocol.State, goals: Floats) -> None:
    angle = 2 * np.pi * number / PEOPLE
    x, y = round(1000 * (near.x + 4 * np.cos(angle))), round(1000 * (near.y + 4 * np.sin(angle)))
    upright = (7071, 0, 0, 7071)
    left, right = (
        protocol.HandStance(x + side, y + 300, 1200, *upright, False, bytes(5))
        for side in (-200, 200)
    )
    beam = protocol.Beam(protocol.Spot(x, y, 1200), protocol.Spot(x, y + 2000, 0))
    posture = protocol.Posture(True, 1, protocol.Stance(x, y, 1600, *upright), left, right, beam)
    async with connect(url, f"Scripted {number}") as lab, asyncio.TaskGroup() as tasks:
        if number < SENDERS:
            tasks.create_task(_send_about(lab, f"r{number + 1}", goals))
        while True:
            await lab.send(protocol.Appear(posture))
            await asyncio.sleep(0.5)


async def _send_about(lab: Client, robot: str, goals: Floats) -> None:
    for x, y in itertools.cycle(goals.tolist()):
        with contextlib.suppress(LabError):
            await lab.take(robot)
            await lab.go_to(robot, x, y)
        await asyncio.sleep(0.3)
