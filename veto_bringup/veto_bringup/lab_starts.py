"""Where a lab's robots start."""

import math
from dataclasses import replace
from pathlib import Path

from veto_bringup.lab import LabRobot
from veto_common.config import Section, Value
from veto_common.errors import InputError, VetoError
from veto_common.geometry import Pose, wrap_angle
from veto_mapping.maps.building import BuildingMap
from veto_mapping.maps.placement import is_clear, start_poses

NOT_GIVEN = Pose(math.nan, math.nan, math.nan)
UNKNOWN = "unknown"


def read_start(robot: Section) -> tuple[Pose, bool]:
    """The start pose, and whether the robot is to be told it."""
    if "start" not in robot:
        return NOT_GIVEN, True
    start = robot["start"]
    is_word = not (start.is_list or start.is_empty or start.is_section)
    if is_word and start.text().lower() == UNKNOWN:
        return NOT_GIVEN, False
    return read_pose(start), True


def read_pose(value: Value) -> Pose:
    x, y, yaw = value.numbers("x", "y", "yaw")
    if abs(yaw) > math.tau + 0.01:
        raise value.error(f"yaw is in radians; for {yaw:g} degrees write {math.radians(yaw):.3f}.")
    return Pose(x, y, wrap_angle(yaw))


def found_new_map(robots: tuple[LabRobot, ...]) -> tuple[LabRobot, ...]:
    """A new map needs a frame. Unless some robot's start is known, the first one's gives it."""
    if any(robot.is_placed for robot in robots):
        return robots
    return replace(robots[0], is_placed=True), *robots[1:]


def place_in_map(
    robots: list[LabRobot], entries: list[Value], building: BuildingMap, path: Path, is_live: bool
) -> tuple[LabRobot, ...]:
    """Give each robot without a start a home or a free spot. A real robot may be expected at a
    home, and anywhere else has to find its place."""
    placed: list[LabRobot] = []
    for robot, entry in zip(robots, entries, strict=True):
        if robot.start is NOT_GIVEN:
            continue
        if robot.simulated:
            _check_start(robot, placed, entry.section(None)["start"], building)
        placed.append(robot)
    waiting = [r for r in robots if r.start is NOT_GIVEN and (r.simulated or not is_live)]
    spots = {}
    if waiting:
        radius = max(robot.model.footprint.radius for robot in waiting)
        try:
            poses = start_poses(building, len(waiting), radius, [robot.start for robot in placed])
        except VetoError as error:
            raise InputError(path, str(error)) from None
        spots = dict(zip((robot.name for robot in waiting), poses, strict=True))
    homes = {(place.x, place.y) for place in building.places if place.kind == "home"}

    def at_spot(robot: LabRobot) -> LabRobot:
        spot = spots.get(robot.name)
        is_known = spot is not None and (robot.simulated or spot[:2] in homes)
        return replace(robot, start=spot or Pose(), is_placed=robot.is_placed and is_known)

    return tuple(at_spot(robot) if robot.start is NOT_GIVEN else robot for robot in robots)


def _check_start(
    robot: LabRobot, others: list[LabRobot], start: Value, building: BuildingMap
) -> None:
    radius = robot.model.footprint.width / 2
    if not is_clear(building, robot.start, radius):
        raise start.error(
            f"{robot.name} would start in a wall, in a keep-out zone or off the map; "
            "move it, or leave out `start` to have it placed."
        )
    for other in others:
        if other.start.distance_to(robot.start) < radius + other.model.footprint.width / 2:
            raise start.error(f"{robot.name} would start on top of {other.name}.")
