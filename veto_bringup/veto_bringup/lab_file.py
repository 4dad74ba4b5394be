"""Reads a lab file, and finds everything wrong with it before anything starts."""

import contextlib
import math
import re
from collections.abc import Iterator
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

from veto_bringup.lab import Lab, LabRobot, is_simulated
from veto_common.config import Section, Value, load_yaml
from veto_common.errors import InputError, VetoError
from veto_common.geometry import Pose, wrap_angle
from veto_mapping.maps.annotations import ANNOTATION_KEYS, annotate
from veto_mapping.maps.building import BuildingMap
from veto_mapping.maps.load import load_map
from veto_mapping.maps.placement import is_clear, start_poses
from veto_robit.driver import DriverSetup, driver_class, driver_names
from veto_robit.model import MODEL_SUFFIXES, load_model
from veto_robit.ros_driver.wiring import read_wiring
from veto_robit.safety.settings import SafetySettings
from veto_teleop_vr import address

FORMAT_VERSION = 1
MAX_ROBOTS = 200
LAB_KEYS = ("version", "world", "robots", "viewer", "safety", "proximity", "ros")
ROBOT_KEYS = ("model", "driver", "start", "safety")
PROXIMITY_RANGES = {"threshold": (0.1, 20.0), "spacing": (0.02, 2.0)}
ROBOT_NAME = re.compile(r"(?!.*__)[A-Za-z]\w{0,31}", re.ASCII)
RESERVED_NAMES = {"veto", "map"}
UNPLACED = Pose(math.nan, math.nan, math.nan)


def load_lab(path: Path, map_path: Path | None = None) -> Lab:
    """Read and check a lab file. `map_path` replaces the map that the file names."""
    top = load_yaml(path, "the lab file").section(LAB_KEYS)
    top.check_version(FORMAT_VERSION)
    world = top["world"].section(("map", "seed", *ANNOTATION_KEYS))
    viewer = top.section("viewer", ("host", "port"))
    if "host" in viewer:
        with _blame(viewer["host"]):
            address.check_host(viewer["host"].text())
    ros = top.section("ros", ("discovery",))
    discovery = ros["discovery"].choice(("localhost", "subnet")) if "discovery" in ros else None
    proximity = top.section("proximity", PROXIMITY_RANGES)
    entries = _robot_entries(top["robots"])
    safety = _safety(top, SafetySettings())
    robots = [_robot(entry, safety) for entry in entries]
    _check_ports_differ(robots, entries)
    _check_topics_differ(robots, entries)
    map_path = map_path or _map_path(world["map"])
    building = annotate(load_map(map_path), world)
    return Lab(
        file=path.absolute(),
        map=map_path.absolute(),
        robots=_place(robots, entries, building, map_path),
        host=viewer.text("host", address.DEFAULT_HOST),
        port=viewer.integer("port", address.DEFAULT_PORT, 0, 65535),
        discovery=discovery or "localhost",
        proximity={
            key: proximity[key].number(*limits)
            for key, limits in PROXIMITY_RANGES.items()
            if key in proximity
        },
        seed=world.integer("seed", 0, 0, 2**31),
        warnings=tuple(map(str, building.warnings)),
    )


@contextlib.contextmanager
def _blame(value: Value) -> Iterator[None]:
    """Give an error that has no file and line those of `value`."""
    try:
        yield
    except InputError:
        raise
    except VetoError as error:
        raise value.error(str(error)) from None


def _existing_file(value: Value) -> Path:
    path = value.path()
    with contextlib.suppress(OSError, ValueError):
        if path.is_file():
            return path.absolute()
    raise value.error(f"{value.name} names {path}, and there is no such file.")


def _map_path(value: Value) -> Path:
    if value.text().lower() == "live":
        raise value.error(
            "this VETO cannot map as it goes; name an ARIA .map or a Nav2 .yaml file."
        )
    return _existing_file(value)


def _robot_entries(robots: Value) -> list[Value]:
    entries = list(robots.entries().values())
    if not 1 <= len(entries) <= MAX_ROBOTS:
        raise robots.error(f"a lab has 1 to {MAX_ROBOTS} robots, not {len(entries)}.")
    for entry in entries:
        if not ROBOT_NAME.fullmatch(entry.name) or entry.name.lower() in RESERVED_NAMES:
            raise entry.error(
                f"'{entry.name}' cannot name a robot; use up to 32 letters, digits and single "
                "underscores, starting with a letter, and not 'veto' or 'map'."
            )
    return entries


def _safety(owner: Section, defaults: SafetySettings) -> SafetySettings:
    settings = {setting.name: setting for setting in fields(SafetySettings)}
    section = owner.section("safety", settings)
    changes: dict[str, Any] = {
        name: section[name].number(*setting.metadata["range"])
        if "range" in setting.metadata
        else section[name].flag()
        for name, setting in settings.items()
        if name in section
    }
    return replace(defaults, **changes)


def _robot(entry: Value, safety: SafetySettings) -> LabRobot:
    loose = entry.section(None)
    if "driver" not in loose:
        # A misspelt `driver` deserves its suggestion, whichever driver was meant.
        entry.section({*ROBOT_KEYS, *(k for n in driver_names() for k in driver_class(n).OPTIONS)})
    driver = loose["driver"].choice(driver_names())
    kind = driver_class(driver)
    section = entry.section((*ROBOT_KEYS, *kind.OPTIONS))
    source = section["model"].text()
    if source.lower().endswith(MODEL_SUFFIXES):
        source = str(_existing_file(section["model"]))
    with _blame(section["model"]):
        model = load_model(source)
    options = {
        key: str(_existing_file(section[key])) if key in kind.FILE_OPTIONS else section[key].text()
        for key in kind.OPTIONS
        if key in section
    }
    # A simulated robot gets its real port when the lab starts.
    stand_in = {"port": "127.0.0.1:8101"} if is_simulated(driver, options) else {}
    with _blame(entry):
        kind(DriverSetup(entry.name, model, options | stand_in))
    start = UNPLACED
    if "start" in section:
        x, y, yaw = section["start"].numbers("x", "y", "yaw")
        if abs(yaw) > math.tau + 0.01:
            raise section["start"].error(
                f"yaw is in radians; for {yaw:g} degrees write {math.radians(yaw):.3f}."
            )
        start = Pose(x, y, wrap_angle(yaw))
    safety = _safety(section, safety)
    if not safety.braking and not stand_in:
        raise entry.error(
            f"braking can be switched off only for simulated robots, not {entry.name}."
        )
    return LabRobot(entry.name, model, source, driver, options, start, safety)


def _check_ports_differ(robots: list[LabRobot], entries: list[Value]) -> None:
    users: dict[str, str] = {}
    for robot, entry in zip(robots, entries, strict=True):
        port = "" if robot.simulated else robot.options.get("port", "")
        if port and users.setdefault(port, robot.name) != robot.name:
            raise entry.error(f"{robot.name} has the same port as {users[port]}.")


def _check_topics_differ(robots: list[LabRobot], entries: list[Value]) -> None:
    """Otherwise two gates, and two operators, would drive one base."""
    users: dict[str, str] = {}
    for robot, entry in zip(robots, entries, strict=True):
        if robot.driver != "ros":
            continue
        wiring = read_wiring(robot.name, robot.options)
        if (first := users.setdefault(wiring.cmd_vel, robot.name)) != robot.name:
            raise entry.error(
                f"{robot.name} and {first} both drive {wiring.cmd_vel}; give each its namespace."
            )
        for other in robots:
            if taken := wiring.topics_taken_by(other.name):
                raise entry.error(
                    f"{robot.name}'s {taken[0]} is also VETO's topic for {other.name}; "
                    f"rename {other.name}."
                )


def _place(
    robots: list[LabRobot], entries: list[Value], building: BuildingMap, map_path: Path
) -> tuple[LabRobot, ...]:
    placed: list[LabRobot] = []
    for robot, entry in zip(robots, entries, strict=True):
        if robot.start is UNPLACED:
            continue
        if robot.simulated:
            _check_start(robot, placed, entry.section(None)["start"], building)
        placed.append(robot)
    waiting = [robot for robot in robots if robot.start is UNPLACED]
    if not waiting:
        return tuple(robots)
    radius = max(robot.model.footprint.radius for robot in waiting)
    try:
        poses = iter(start_poses(building, len(waiting), radius, [robot.start for robot in placed]))
    except VetoError as error:
        raise InputError(map_path, str(error)) from None
    return tuple(replace(r, start=next(poses)) if r.start is UNPLACED else r for r in robots)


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
