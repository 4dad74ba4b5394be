"""Reads a lab file, and finds everything wrong with it before anything starts."""

import re
from pathlib import Path

from veto_bringup.lab import LIVE, Lab, LabRobot, Machine, is_simulated
from veto_bringup.lab_machines import read_machines
from veto_bringup.lab_reconstruction import read_reconstruction, read_tables
from veto_bringup.lab_roomsworld import read_agent, read_house, robots_of
from veto_bringup.lab_rules import read_rules
from veto_bringup.lab_scene import check_meshes, locate_scene
from veto_bringup.lab_starts import found_new_map, place_in_map, read_start
from veto_bringup.lab_usarsim import read_usarsim
from veto_bringup.lab_values import blame, existing_file, read_safety
from veto_bringup.lab_vicon import read_vicon
from veto_bringup.lab_viewer import VIEWER_KEYS, read_host, read_joining
from veto_bringup.lab_world import WORLD_KEYS, read_world
from veto_common.config import Value, load_yaml
from veto_mapping.maps.annotations import annotate
from veto_mapping.maps.load import load_map
from veto_robit.driver import DriverSetup, driver_class, driver_names
from veto_robit.model import MODEL_SUFFIXES, load_model
from veto_robit.ros_driver.wiring import read_wiring
from veto_robit.safety.settings import SafetySettings
from veto_sim.roomsworld.cast import cast
from veto_sim.roomsworld.solids import furnished
from veto_sim.sensors.catalogue import sensors_of
from veto_teleop_vr import address

FORMAT_VERSION = 1
MAX_ROBOTS = 200
LAB_KEYS = (
    *("version", "world", "robots", "viewer", "safety", "proximity", "ros", "study"),
    *("usarsim", "rules", "vicon", "reconstruction", "machines"),
)
ROBOT_KEYS = ("model", "driver", "start", "safety", "agent")
PROXIMITY_RANGES = {"threshold": (0.1, 20.0), "spacing": (0.02, 2.0)}
ROBOT_NAME = re.compile(r"(?!.*__)[A-Za-z]\w{0,31}", re.ASCII)
RESERVED_NAMES = {"veto", "map"}


def load_lab(path: Path, map_path: Path | None = None, live: bool = False) -> Lab:
    """Read and check a lab file. `map_path` replaces the map that the file names. With `live`,
    the lab maps as it goes, and that map is only the building of its simulated robots."""
    top = load_yaml(path, "the lab file").section(LAB_KEYS)
    top.check_version(FORMAT_VERSION)
    world = top["world"].section(WORLD_KEYS)
    viewer = top.section("viewer", VIEWER_KEYS)
    host, joining = read_host(viewer, "host", address.DEFAULT_HOST), read_joining(viewer)
    ros = top.section("ros", ("discovery",))
    discovery = ros["discovery"].choice(("localhost", "subnet")) if "discovery" in ros else None
    proximity = top.section("proximity", PROXIMITY_RANGES)
    other_map = None if str(map_path).lower() == LIVE else map_path
    map_path, mapping = read_world(world, map_path, live)
    house = read_house(map_path)
    can_do_without = house or "usarsim" in top or "vicon" in top
    is_listed = not can_do_without or ("robots" in top and top["robots"].entries())
    entries = _robot_entries(top["robots"]) if is_listed else []
    safety = read_safety(top, SafetySettings())
    robots = [_robot(entry, safety) for entry in entries]
    _check_ports_differ(robots, entries, read_machines(top, robots) if entries else ())
    _check_topics_differ(robots, entries)
    check_meshes(robots, entries)
    scene, scene_warnings = locate_scene(world, path, other_map, mapping, robots)
    building = annotate(load_map(map_path), world)
    floor = furnished(building, house) if house else building
    placed = place_in_map(robots, entries, floor, map_path, mapping is not None)
    warnings = [*map(str, building.warnings), *scene_warnings]
    if house and not is_listed and (house.world.robots or "usarsim" not in top):
        placed = robots_of(house, cast(house.world, None, warnings.append), safety, warnings.append)
    if placed and mapping and not mapping.extend:
        placed = found_new_map(placed)
    return Lab(
        file=path.absolute(),
        map=map_path.absolute(),
        robots=placed,
        host=host,
        port=viewer.integer("port", address.DEFAULT_PORT, 0, 65535),
        discovery=discovery or "localhost",
        proximity={
            key: proximity[key].number(*limits)
            for key, limits in PROXIMITY_RANGES.items()
            if key in proximity
        },
        seed=world.integer("seed", 0, 0, 2**31),
        warnings=tuple(warnings),
        scene=scene,
        live=mapping,
        joining=joining,
        study=existing_file(top["study"]).absolute() if "study" in top else None,
        is_roomsworld=house is not None,
        usarsim=read_usarsim(top["usarsim"]) if "usarsim" in top else None,
        rules=read_rules(top["rules"]) if "rules" in top else None,
        vicon=read_vicon(top["vicon"], placed, mapping is not None) if "vicon" in top else None,
        reconstruction=read_reconstruction(top["reconstruction"], placed)
        if "reconstruction" in top
        else None,
        tables=read_tables(world),
        machines=read_machines(top, placed),
    )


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
        source = str(existing_file(section["model"]))
    with blame(section["model"]):
        sensors_of(model := load_model(source))
    options = {
        key: str(existing_file(section[key])) if key in kind.FILE_OPTIONS else section[key].text()
        for key in kind.OPTIONS
        if key in section
    }
    # A simulated robot gets its real port when the lab starts.
    stand_in = {"port": "127.0.0.1:8101"} if is_simulated(driver, options) else {}
    with blame(entry):
        kind(DriverSetup(entry.name, model, options | stand_in))
    start, is_placed = read_start(section)
    safety = read_safety(section, safety)
    if not safety.braking and not stand_in:
        raise entry.error(
            f"braking can be switched off only for simulated robots, not {entry.name}."
        )
    agent = read_agent(section["agent"]) if "agent" in section else None
    return LabRobot(entry.name, model, source, driver, options, start, safety, is_placed, agent)


def _check_ports_differ(
    robots: list[LabRobot], entries: list[Value], machines: tuple[Machine, ...]
) -> None:
    users: dict[str, str] = {}
    homes = {robot: machine.name for machine in machines for robot in machine.robots}
    for robot, entry in zip(robots, entries, strict=True):
        port = "" if robot.simulated else robot.options.get("port", "")
        if port.startswith(("/", "127.", "localhost")):
            port = f"{homes.get(robot.name)} {port}"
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
