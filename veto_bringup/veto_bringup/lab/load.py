"""Reads a lab file, and finds everything wrong with it before anything starts."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from veto_bringup.demos import DEMO_LAB
from veto_bringup.lab.buttons import Buttons
from veto_bringup.lab.gas_leak import GasLeak
from veto_bringup.lab.gazebo import Gazebo
from veto_bringup.lab.machines import MAX_ROBOTS_ALONE, read_discovery, read_machines
from veto_bringup.lab.model import LIVE, Lab, LabRobot, LiveMapping, OptionalSection
from veto_bringup.lab.proximity import Proximity
from veto_bringup.lab.reconstruction import Reconstruction
from veto_bringup.lab.record import Record
from veto_bringup.lab.robots import (
    check_braking,
    check_ports_differ,
    check_topics_differ,
    found_new_map,
    place_in_map,
    read_robot,
    robot_entries,
)
from veto_bringup.lab.roomsworld import read_house, robots_of
from veto_bringup.lab.rules import Rules
from veto_bringup.lab.scene import (
    CALIBRATIONS_SUFFIX,
    MOVEMENTS_SUFFIX,
    beside_scene,
    check_meshes,
    check_scene,
    named_scene,
    own_scene,
    scene_in_state_folder,
    scene_of,
    scene_of_new_frame,
    usual_scene,
)
from veto_bringup.lab.show import Show
from veto_bringup.lab.usarsim import Usarsim
from veto_bringup.lab.values import REQUIRED, Key, existing_file, read_host, read_safety
from veto_bringup.lab.vicon import Vicon
from veto_bringup.lab.viewer import VIEWER_KEYS, read_access
from veto_bringup.lab.world import (
    WORLD_KEYS,
    goals_off_the_map,
    read_people,
    read_posters,
    read_scan,
    read_tables,
    read_world,
)
from veto_common.config import Section, load_changed_yaml
from veto_mapping.maps.annotations import annotate
from veto_mapping.maps.building import BuildingMap
from veto_mapping.maps.load import load_map
from veto_robit.safety_settings import SafetySettings
from veto_sim.roomsworld.assignments import assign_agents
from veto_sim.roomsworld.house import House
from veto_sim.roomsworld.solids import furnished
from veto_teleop_vr import address

FORMAT_VERSION = 1
OPTIONAL_SECTIONS: list[type[OptionalSection]] = [
    Proximity,
    Gazebo,
    Reconstruction,
    Rules,
    Usarsim,
    Vicon,
    Show,
    Buttons,
    Record,
    GasLeak,
]
TOP_KEYS = {
    "version": Key("The version of the file's format, which is 1", REQUIRED),
    "world": Key("The map, with its zones and goals", REQUIRED),
    "robots": Key(
        "Each robot by its name, which has up to 32 letters, digits and single underscores. "
        "A RoomsWorld, or a lab with `usarsim` or `vicon`, may have none",
        REQUIRED,
    ),
    "safety": Key("The gate's settings for all robots"),
    "viewer": Key("Where the page is served, and to whom"),
    "machines": Key("Each machine by its name, to spread the lab over several"),
    "ros": Key("How far ROS reaches"),
    "study": Key(
        "A study file. Starting the lab then runs that study, and `--record` names the folder "
        "of results"
    ),
}
LAB_KEYS = [*TOP_KEYS, *(section.NAME for section in OPTIONAL_SECTIONS)]


def load_lab(
    path: Path, map_path: Path | None = None, live: bool = False, changes: str = ""
) -> Lab:
    """Read and check a lab file. `map_path` replaces the map that the file names. With `live`,
    the lab maps as it goes, and that map is only the building of its simulated robots.
    `changes` are YAML that is laid over the file."""
    top = load_changed_yaml(path, "the lab file", changes).section(LAB_KEYS)
    top.check_version(FORMAT_VERSION)
    world = top["world"].section(WORLD_KEYS)
    viewer = top.section("viewer", VIEWER_KEYS)
    host = read_host(viewer, "host", address.DEFAULT_HOST)
    access = read_access(viewer)
    discovery = read_discovery(top)
    has_other_map = map_path is not None and str(map_path).lower() != LIVE
    map_path, mapping = read_world(world, map_path, live)

    building = annotate(load_map(map_path), world)
    warnings = [str(warning) for warning in building.warnings]
    if not mapping:
        warnings += goals_off_the_map(building)
    house = read_house(map_path)
    robots = _read_robots(top, building, house, map_path, mapping, warnings)
    if len(robots) > MAX_ROBOTS_ALONE and "machines" not in top and discovery != "subnet":
        warnings.append(
            f"with over {MAX_ROBOTS_ALONE} robots, some nodes may not find each other; "
            "add `machines: {here: {server: 127.0.0.1}}`."
        )

    frame_files = _frame_files(building, mapping, robots)
    # With another map in place of its own, nothing of the lab's own scene would be in its place.
    named = None if has_other_map else named_scene(world)
    if named:
        scene = named
    elif mapping and not frame_files:
        scene = scene_of_new_frame(path, mapping, warnings)
    elif has_other_map:
        scene = scene_of(frame_files[0])
    else:
        scene = usual_scene(path, frame_files, warnings)
    warnings += check_scene(scene)
    scan = None if has_other_map else read_scan(world, mapping, warnings)
    is_demo = has_other_map or path.resolve().parent == DEMO_LAB.resolve().parent
    kept_beside = named or (scene_in_state_folder(map_path) if is_demo else own_scene(path))

    lab = Lab(
        file=path.absolute(),
        map=map_path.absolute(),
        robots=robots,
        host=host,
        port=viewer.integer("port", address.DEFAULT_PORT, 0, 65535),
        discovery=discovery,
        seed=world.integer("seed", 0, 0, 2**31),
        warnings=tuple(warnings),
        scene=scene,
        movements=beside_scene(kept_beside, MOVEMENTS_SUFFIX),
        calibrations=beside_scene(kept_beside, CALIBRATIONS_SUFFIX),
        frame_files=frame_files,
        live=mapping,
        access=access,
        study=existing_file(top["study"]).absolute() if "study" in top else None,
        is_roomsworld=house is not None,
        tables=read_tables(world),
        posters=read_posters(world),
        scan=scan,
        people=read_people(world, robots),
        machines=read_machines(top, robots),
        changes=changes,
    )
    sections = (kind.read(top[kind.NAME], lab) for kind in OPTIONAL_SECTIONS if kind.NAME in top)
    return replace(lab, sections=tuple(sections))


def _read_robots(
    top: Section,
    building: BuildingMap,
    house: House | None,
    map_path: Path,
    mapping: LiveMapping | None,
    warnings: list[str],
) -> tuple[LabRobot, ...]:
    """Those that the file lists, or else a RoomsWorld's own, each with its start."""
    safety = read_safety(top, SafetySettings())
    can_do_without = house or "usarsim" in top or "vicon" in top
    if not can_do_without or ("robots" in top and top["robots"].entries()):
        entries = robot_entries(top["robots"])
        listed = [read_robot(entry, safety, warnings) for entry in entries]
        check_braking(listed, entries, has_gazebo="gazebo" in top)
        machines = read_machines(top, listed)
        check_ports_differ(listed, entries, machines)
        check_topics_differ(listed, entries, machines)
        check_meshes(listed, entries)
        floor = furnished(building, house) if house else building
        robots = place_in_map(listed, entries, floor, map_path, mapping is not None)
    elif house and (house.world.robots or "usarsim" not in top):
        roles = assign_agents(house.world, None, warnings.append)
        robots = robots_of(house, roles, safety, warnings.append)
    else:
        robots = ()
    if robots and mapping and not mapping.extend:
        return found_new_map(robots)
    return robots


def _frame_files(
    building: BuildingMap, mapping: LiveMapping | None, robots: Sequence[LabRobot]
) -> tuple[Path, ...]:
    """Simulated robots map in the frame of their building. Real ones begin a new frame."""
    if mapping and mapping.extend:
        return load_map(mapping.extend).files
    is_new = mapping and not all(robot.simulated for robot in robots)
    return () if is_new else building.files
