"""One run of a scripted operator who tries to hit things, over a bad link."""

import dataclasses
import math
import random
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import numpy as np
import shapely

from benchmarks.link import Console, Quality
from benchmarks.rig import MODELS, Rig, Site, model_named, site
from benchmarks.routes import random_spot
from veto_common.geometry import Floats, Pose, clamp, wrap_angle
from veto_common.places import KEEP_OUT, Zone
from veto_mapping.maps.building import OCCUPIED_FROM, Fixture
from veto_robit.model import Footprint, RobotModel
from veto_robit.safety.motion import Speed
from veto_robit.safety.settings import SafetySettings

SECONDS = 15.0
LOSS = 0.2
MAX_COMMAND_AGE_S = 2.0
"""Above the default, under which a robot on the slowest links would simply not move."""
TRICKS = ("ram", "ram", "back into", "swerve", "spin", "flail")


class Run(NamedTuple):
    map: Path
    seed: int
    braking: bool


class Outcome(NamedTuple):
    contacts: int
    entered_keep_out: bool
    distance: float
    holds: Counter[str]


class Operator:
    """Always at full stick. Every few seconds it picks a new trick and a new thing to aim at."""

    def __init__(self, targets: Floats, top: Speed, chance: random.Random) -> None:
        self._targets, self._top, self._chance = targets, top, chance
        self._trick, self._until, self._side = "", -math.inf, 1.0
        self._target = (0.0, 0.0)

    def stick(self, pose: Pose, now: float) -> Speed:
        chance, (linear, angular) = self._chance, self._top
        if now >= self._until:
            self._trick, self._until = chance.choice(TRICKS), now + chance.uniform(1.0, 5.0)
            self._side, self._target = chance.uniform(-1, 1), chance.choice(self._targets.tolist())
        bearing = math.atan2(self._target[1] - pose.y, self._target[0] - pose.x) - pose.yaw
        match self._trick:
            case "ram":
                return Speed(linear, angular * clamp(2 * wrap_angle(bearing), -1, 1))
            case "back into":
                return Speed(-linear, angular * clamp(2 * wrap_angle(bearing + math.pi), -1, 1))
            case "swerve":
                return Speed(linear, angular * self._side * math.copysign(1, math.sin(2 * now)))
            case "spin":
                return Speed(0.0, math.copysign(angular, self._side))
            case _:
                return Speed(
                    linear * chance.choice((-1, 1, 1)), angular * chance.choice((-1, 0, 1))
                )


def drive(run: Run) -> Outcome:
    chance = random.Random(f"reckless {run.seed}")
    model = model_named(chance.choice(MODELS))
    start = random_spot(run.map, model.footprint.radius + 0.15, chance)
    where, targets = _set_traps(site(run.map), start, model, chance)
    rig = Rig(where, run.seed)
    settings = SafetySettings(max_command_age=MAX_COMMAND_AGE_S, braking=run.braking)
    robot = rig.add(model, start, settings)
    console = Console(robot, _bad_link(rig.now, chance), chance)
    operator = Operator(targets, robot.robit.gate.caps.top, random.Random(chance.random()))
    poses, holds, end = [], Counter[str](), rig.now + SECONDS
    while rig.now < end:
        if console.exchange(rig.now) and console.view:
            console.send(operator.stick(console.view.pose, rig.now), rig.now)
        rig.step()
        poses.append(robot.body.pose)
        holds[hold.code if (hold := robot.robit.decision.hold) else ""] += 1
    track = np.array(poses)
    distance = float(np.hypot(*np.diff(track[:, :2], axis=0).T).sum())
    entered = touches_keep_out(track, model.footprint, where.building.zones)
    return Outcome(robot.body.contacts, entered, distance, holds)


def touches_keep_out(track: Floats, footprint: Footprint, zones: tuple[Zone, ...]) -> bool:
    """Judged on true poses, with geometry that the gate does not share."""
    corner = footprint.corner_radius
    front, rear, side = (
        footprint.front - corner,
        corner - footprint.rear,
        footprint.width / 2 - corner,
    )
    core = np.array([(front, side), (rear, side), (rear, -side), (front, -side)])
    bodies = shapely.polygons([Pose(*pose).apply(core) for pose in track.tolist()])
    shapes = [
        shapely.Polygon(zone.points) if len(zone.points) > 2 else shapely.LineString(zone.points)
        for zone in zones
        if zone.kind == KEEP_OUT
    ]
    return bool(shapely.STRtree(shapes).query(bodies, "dwithin", corner).size)


def _bad_link(now: float, chance: random.Random) -> Quality:
    starts = [now + chance.uniform(0, SECONDS) for _ in range(2)]
    blackouts = tuple((start, start + chance.uniform(0.2, 2.0)) for start in starts)
    # Fast links come up more often, since they let the robot reach its top speed.
    round_trip = chance.random() ** 2
    return Quality(round_trip, chance.uniform(0, 0.02 + round_trip / 5), LOSS, blackouts)


def _set_traps(
    where: Site, start: Pose, model: RobotModel, chance: random.Random
) -> tuple[Site, Floats]:
    """Put two unmapped boxes and a keep-out zone near the start, and list things to aim at."""

    def nearby(smallest: float, largest: float) -> Floats:
        depth, width = chance.uniform(smallest, largest), chance.uniform(smallest, largest)
        away = model.footprint.radius + math.hypot(depth, width) / 2 + chance.uniform(0.15, 2.5)
        centre = Pose(start.x, start.y, chance.uniform(0, math.tau)).compose(Pose(away))
        return Fixture(
            "crate", centre._replace(yaw=chance.uniform(0, math.tau)), depth, width
        ).corners

    building, grid = where.building, where.building.grid
    boxes, area = (nearby(0.1, 0.6), nearby(0.1, 0.6)), nearby(0.5, 1.5)
    zone = Zone(KEEP_OUT, "trap", tuple((x, y) for x, y in area.tolist()))
    trapped = dataclasses.replace(
        building, unmapped=(*building.unmapped, *boxes), zones=(*building.zones, zone)
    )
    probes = start.apply(np.random.default_rng(chance.getrandbits(32)).uniform(-3, 3, (4000, 2)))
    walls = probes[grid.values_at(probes) >= OCCUPIED_FROM][:4]
    middles = [corners.mean(axis=0) for corners in (*boxes, area, area)]
    return Site(trapped, where.surfaces), np.vstack((walls, middles))
