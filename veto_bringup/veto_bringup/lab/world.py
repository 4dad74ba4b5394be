"""The `world` of a lab file: a map that exists, or how to make one."""

import contextlib
import os
import shutil
import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from veto_bringup.demos import DEMO_MAP
from veto_bringup.lab.model import LIVE, Lab, LabRobot, LiveMapping, Scan
from veto_bringup.lab.scene import scene_beside, seen_beside, seen_folder
from veto_bringup.lab.values import REQUIRED, Key, existing_file
from veto_bringup.locks import digest, is_locked, try_lock
from veto_bringup.process import Process, ProcessList
from veto_common.config import Section, Value
from veto_common.errors import VetoError
from veto_common.files import can_write_in, in_any_case, state_folder
from veto_mapping.live_map import DEFAULT_NAME, unused_names
from veto_mapping.maps.annotations import place_in
from veto_mapping.maps.building import BuildingMap
from veto_mapping.maps.load import YAML_SUFFIXES, load_map
from veto_perception.kept import has_photos
from veto_sim.cameras.moment import Poster
from veto_sim.people.crowd import MAX_PEOPLE

# Which file a live map is kept in. No map of an earlier run, or of another lab, is replaced.


def choose_file(wish: Path | None) -> Path:
    """`wish` is the lab file's `save`."""
    if wish is None:
        folder = Path.cwd() if can_write_in(Path.cwd()) else state_folder() / "maps"
        wish = folder / DEFAULT_NAME
    return next(
        name
        for name in unused_names(wish)
        if not os.path.lexists(scene_beside(name)) and not is_locked(_lock_name(name))
        if not any(os.path.lexists(seen_beside(scene_beside(name), each)) for each in (False, True))
    )


@contextlib.contextmanager
def own_live_map(lab: Lab) -> Iterator[None]:
    """Keeps other labs off the name until the file is there, and says where that is."""
    if not lab.live or not (file := lab.live.file):
        yield
        return
    if not (lock := try_lock(_lock_name(file))):
        raise VetoError(f"another lab has just begun to save its map as {file}; start this again.")
    with lock:
        try:
            file.parent.mkdir(parents=True, exist_ok=True)
            if lab.live.extend and (earlier := seen_folder(lab, lab.live.extend)).is_dir():
                shutil.copytree(earlier, seen_folder(lab), dirs_exist_ok=True)
        except OSError as error:
            raise VetoError(
                f"the live map cannot be kept in {file.parent} ({error.strerror}); start the lab "
                "in a folder that can be written to, or give world.save."
            ) from None
        print(f"veto: the map is saved as it grows, in {file}", file=sys.stderr)
        yield


def _lock_name(file: Path) -> str:
    return f"map-{digest(os.path.realpath(file))}"


LIVE_KEYS = ("simulate", "extend", "save", "mapper")
WORLD_KEYS = {
    "map": Key(
        "An ARIA `.map`, a Nav2 `.yaml`, a RoomsWorld config, or `live` to map while driving",
        REQUIRED,
    ),
    "save": Key(
        "With `map: live`, the Nav2 `.yaml` or ARIA `.map` in which the map is kept. "
        "The default is in the folder where the lab was started",
        "veto-map.yaml",
    ),
    "extend": Key(
        "With `map: live`, a saved map to go on with. Its frame, goals and zones are "
        "kept, and its walls do not move"
    ),
    "simulate": Key(
        "With `map: live`, the building that simulated robots drive in", "the demo office"
    ),
    "mapper": Key(
        "With `map: live`, `external` means that something else publishes `/map`, such "
        "as slam_toolbox",
        "veto",
    ),
    "keep_out": Key(
        "Keep-out zones to add to the map's, as `NAME: [[x, y], ...]`. Two corners make a line"
    ),
    "hazard": Key("Hazard zones, in the same form"),
    "keep_out_mask": Key("The `.yaml` of a [Nav2 keep-out mask](maps.md#nav2s-masks)"),
    "speed_mask": Key("The `.yaml` of a [Nav2 speed mask](maps.md#nav2s-masks)"),
    "goals": Key("Goals to add, as `NAME: [x, y]` or `NAME: [x, y, yaw]`"),
    "scene": Key(
        "The `.json` file that keeps what operators add with the editor", "beside the map"
    ),
    "scan": Key(
        "A [mesh or point cloud](scans.md) to show as the level: its file, or `{file: FILE, near: "
        "[x, y, yaw]}` if it fits in several places"
    ),
    "people": Key("Up to 30 scripted people, in a lab with a simulated robot", "0"),
    "tables": Key(
        "Up to 200 simulated tables that are on no map, as `[[x, y, x, y], ...]` by "
        "opposite corners"
    ),
    "posters": Key(
        "Up to 50 simulated posters, as `WORDS: [x, y]`. Each hangs on the wall nearest to there"
    ),
    "seed": Key("Seeds the simulator's noise and its people", "0"),
}


def read_world(
    world: Section, map_path: Path | None, go_live: bool
) -> tuple[Path, LiveMapping | None]:
    """The lab's map file, and how it maps if it does. The arguments override the file."""
    if map_path and str(map_path).lower() == LIVE:
        map_path, go_live = None, True
    if world["map"].text().lower() != LIVE:
        for key in LIVE_KEYS:
            if key in world:
                raise world[key].error(f"{key} goes only with `map: live`.")
        live = LiveMapping(file=choose_file(None)) if go_live else None
        return map_path or existing_file(world["map"]), live
    live = _live_mapping(world)
    if map_path:
        return map_path, live if go_live else None
    if "simulate" in world:
        return existing_file(world["simulate"]), live
    return DEMO_MAP, live


def read_people(world: Section, robots: Sequence[LabRobot]) -> int:
    count = world.integer("people", 0, 0, MAX_PEOPLE)
    if count and not any(robot.simulated for robot in robots):
        raise world["people"].error("scripted people need a simulated robot, with `port: sim`.")
    return count


def _live_mapping(world: Section) -> LiveMapping:
    if "mapper" in world and world["mapper"].choice(("veto", "external")) == "external":
        for key in ("extend", "save"):
            if key in world:
                raise world[key].error(f"{key} is up to the external mapper; leave it out.")
        return LiveMapping(is_external=True)
    extend = existing_file(world["extend"]) if "extend" in world else None
    if extend:
        load_map(extend)
    save = _new_map_file(world["save"]) if "save" in world else None
    return LiveMapping(extend, save, file=choose_file(save))


def _new_map_file(value: Value) -> Path:
    path = value.path().absolute()
    if path.suffix.lower() not in (".map", *YAML_SUFFIXES):
        raise value.error(f"{value.name} must end in .yaml (Nav2) or .map (ARIA).")
    with contextlib.suppress(ValueError):
        if os.path.isdir(path.parent) and os.access(path.parent, os.W_OK):
            return path
    raise value.error(f"{value.name} needs {path.parent} to be a folder that can be written to.")


def goals_off_the_map(building: BuildingMap) -> list[str]:
    """Warnings. The planner refuses such a goal, so the lab may run."""
    left, bottom, right, top = building.grid.bounds
    return [
        f"the goal '{place.name}' is off the map, so no robot can be sent to it."
        for place in building.places
        if place.kind == "goal" and not (left <= place.x <= right and bottom <= place.y <= top)
    ]


MAX_TABLES = 200


def read_tables(world: Section) -> tuple[float, ...]:
    if len(tables := world["tables"].items() if "tables" in world else []) > MAX_TABLES:
        raise world["tables"].error(f"a lab has at most {MAX_TABLES} tables.")
    corners = [table.numbers("x", "y", "the opposite corner's x", "its y") for table in tables]
    for table, (west, south, east, north) in zip(tables, corners, strict=True):
        if not all(0.2 <= abs(side) <= 30 for side in (east - west, north - south)):
            raise table.error("a table's sides are from 0.2 to 30 m.")
    return tuple(number for table in corners for number in table)


MAX_POSTERS, MAX_LETTERS = 50, 32


def read_posters(world: Section) -> tuple[Poster, ...]:
    entries = list(world["posters"].entries().values()) if "posters" in world else []
    if len(entries) > MAX_POSTERS:
        raise world["posters"].error(f"a lab has at most {MAX_POSTERS} posters.")
    for entry in entries:
        if len(entry.name) > MAX_LETTERS or not entry.name.isprintable():
            raise entry.error(f"a poster has one line of up to {MAX_LETTERS} characters.")
    return tuple(Poster(entry.name, *entry.numbers("x", "y")) for entry in entries)


def read_scan(world: Section, live: LiveMapping | None, warnings: list[str]) -> Scan | None:
    """The lab runs without one that cannot be used. The map server reads what is in it."""
    if "scan" not in world:
        return None
    value, near = world["scan"], tuple[float, ...]()
    if value.is_section:
        section = value.section(("file", "near"))
        value = section["file"]
        if "near" in section:
            place = place_in(section["near"], "", "")
            near = (place.x, place.y) if place.yaw is None else (place.x, place.y, place.yaw)
    if live:
        warnings.append("world.scan is not shown, since it needs a finished map to be aligned to.")
    elif not os.path.isfile(file := in_any_case(value.path()).absolute()):
        warnings.append(f"world.scan is not shown, since there is no file {file}.")
    else:
        return Scan(file, near)
    return None


LAB_MAP = "/veto/map"


def add_world_processes(lab: Lab, processes: ProcessList) -> None:
    processes.add(_map_server(lab))
    processes.add(_scene(lab, processes.folder))
    processes.add(_pose_source(lab, processes.folder))
    processes.add(Process("veto_mapping", "planner", parameters={"await_zones": True}))
    if keeps_map_apart(lab):
        processes.add(Process("veto_mapping", "map_mirror"))


def add_painter(lab: Lab, processes: ProcessList) -> None:
    """Photos that are kept with the map are shown also by a lab that has no cameras."""
    folder = seen_folder(lab)
    earlier = seen_folder(lab, lab.live.extend) if lab.live and lab.live.extend else folder
    if processes.takes_photos or has_photos(folder) or has_photos(earlier):
        parameters = {"folder": str(folder), "map": "" if lab.live else str(lab.map)}
        processes.add(Process("veto_perception", "painter", parameters=parameters))


def keeps_map_apart(lab: Lab) -> bool:
    """A ROS robot may have a /map of its own, which is the lab's only with `mapper: external`."""
    is_external = lab.live is not None and lab.live.is_external
    return not is_external and any(robot.driver == "ros" for robot in lab.robots)


def with_own_map(process: Process) -> Process:
    if not process.is_node or process.executable in ("map_mirror", "link", "uplink"):
        return process
    return replace(process, remappings={**process.remappings, "/map": LAB_MAP})


def _map_server(lab: Lab) -> Process:
    source = LIVE if lab.live else str(lab.map)
    parameters = {"map": source, "lab": str(lab.file), "await_scene": True}
    if lab.scan:
        parameters |= {"scan": str(lab.scan.file), "scan_near": list(lab.scan.near)}
    if lab.changes:
        parameters["lab_changes"] = lab.changes
    if lab.live and lab.live.extend:
        parameters["places_from"] = str(lab.live.extend)
    return Process("veto_mapping", "map_server", parameters=parameters)


def _scene(lab: Lab, folder: Path) -> Process:
    models = [robot.model for robot in lab.robots]
    meshes = sorted({f"{model.id}={model.mesh}" for model in models if model.mesh})
    parameters = {"file": str(lab.scene), "meshes": meshes}
    if lab.live and lab.live.file:
        parameters["copy"] = str(scene_beside(lab.live.file))
        parameters["anchors_file"] = str(folder / "anchors.json")
    return Process("veto_server", "scene", parameters=parameters)


def _pose_source(lab: Lab, folder: Path) -> Process:
    unplaced = [robot.name for robot in lab.robots if not robot.is_placed]
    parameters: dict[str, object] = {"unplaced": unplaced}
    if not lab.live or lab.live.is_external:
        return Process("veto_mapping", "localizer", parameters=parameters)
    parameters |= {
        "extend": str(lab.live.extend or ""),
        "save": str(lab.live.file),
        "lab": str(lab.file),
        "state_file": str(folder / "map.yaml"),
    }
    return Process("veto_mapping", "mapper", parameters=parameters)
