"""Where a lab keeps its scene, and whether that and the robots' meshes can be used.

Zones belong to the building, and are right only in the frame that they were drawn in. So a scene
lies beside its map, and every lab on that map has it.
"""

import contextlib
import hashlib
import json
import os
import time
from collections.abc import Sequence
from pathlib import Path

from veto_bringup.demos import DEMO_MAP
from veto_bringup.lab.model import SCENE_SUFFIX, Lab, LabRobot, LiveMapping
from veto_common.config import Section, Value, load_yaml
from veto_common.errors import InputError
from veto_common.files import can_write_in, state_folder, write_atomic
from veto_mapping.maps.load import same_frame_as
from veto_server.scene.glb import read_glb
from veto_server.scene.store import Store

PACKAGE = Path(__file__).resolve().parents[1]
NOTE_SUFFIX = ".drawn-on.json"
NOTE_VERSION = 1
MOVEMENTS_SUFFIX, CALIBRATIONS_SUFFIX = ".movements", ".vicon.json"
SEEN_SUFFIX = ".seen"


def scene_beside(map_file: Path) -> Path:
    return map_file.with_name(map_file.name + SCENE_SUFFIX)


def scene_of(map_file: Path) -> Path:
    """Beside the map, or in the state folder for one that is read-only or comes with VETO."""
    map_file = map_file.resolve()
    beside = scene_beside(same_frame_as(map_file))
    spare = scene_in_state_folder(map_file)
    if os.path.lexists(beside):
        return beside
    is_users = can_write_in(map_file.parent) and not map_file.is_relative_to(PACKAGE)
    return beside if is_users and not os.path.lexists(spare) else spare


def scene_in_state_folder(map_file: Path) -> Path:
    where = map_file.resolve()
    name = f"{where.stem[:64]}-{hashlib.sha256(bytes(where)).hexdigest()[:8]}"
    name = "demo" if where == DEMO_MAP.resolve() else name
    return state_folder() / "scenes" / (name + SCENE_SUFFIX)


def own_scene(lab_file: Path) -> Path:
    """A lab's own. If this file is there, it takes the place of the map's."""
    return lab_file.absolute().with_name(lab_file.stem + SCENE_SUFFIX)


def beside_scene(scene: Path, suffix: str) -> Path:
    """For what else a lab keeps."""
    return scene.with_name(scene.stem.removesuffix(".scene") + suffix)


def seen_beside(scene: Path, is_simulated: bool = False) -> Path:
    """The folder for what cameras have seen. A real robot must not brake for a simulated table,
    nor a simulated camera clear a real one."""
    return beside_scene(scene, ".simulated" * is_simulated + SEEN_SUFFIX)


def seen_folder(lab: Lab, of_map: Path | None = None) -> Path:
    """`of_map` is another map than the lab's own."""
    live_file = lab.live and lab.live.file
    scene = scene_of(of_map) if of_map else scene_beside(live_file) if live_file else lab.scene
    is_simulated = any(robot.simulated for robot in lab.robots)
    return lab.seen_elsewhere or seen_beside(scene, is_simulated)


def named_scene(world: Section) -> Path | None:
    if "scene" not in world:
        return None
    value = world["scene"]
    path = value.path().absolute()
    if path.suffix.lower() != ".json" or "\0" in str(path):
        raise value.error(f"{value.name} must name a file that ends in .json.")
    if not os.path.isdir(path.parent):
        raise value.error(f"{value.name} is in {path.parent}, and there is no such folder.")
    return path


def usual_scene(lab_file: Path, frame_files: Sequence[Path], warnings: list[str]) -> Path:
    """For a lab that works in the frame of the map with these files, and names no scene."""
    own = own_scene(lab_file)
    maps = scene_of(frame_files[0])
    if not os.path.lexists(own):
        return maps
    if other := _other_map_of(own, frame_files):
        warnings.append(
            f"{own.name} was drawn on {other}, so its zones do not hold here. If the two maps have "
            "the same frame, name it in world.scene."
        )
        return maps
    if os.path.lexists(maps):
        warnings.append(f"{own.name} takes the place of {maps}, whose zones do not hold here.")
    return own


def scene_of_new_frame(lab_file: Path, live: LiveMapping, warnings: list[str]) -> Path:
    warnings.append(
        "a new live map has a new frame, so this run starts with an empty scene. If the "
        "robots always start at the same spots, set world.scene to keep one."
    )
    if live.file:
        return scene_beside(live.file)
    run = time.strftime("%Y-%m-%d-%H%M%S")
    return lab_file.absolute().with_name(f"{lab_file.stem}.{run}{SCENE_SUFFIX}")


def check_scene(path: Path) -> list[str]:
    """Raises InputError if it is damaged, and returns warnings."""
    store = Store(path)
    return store.missing_assets(store.load())


def note_map_of_scene(lab: Lab) -> None:
    """A lab's own scene does not say which map it is for. The first run notes that beside it, so
    that a later change of world.map does not lay its zones over another building."""
    note = lab.scene.with_suffix(NOTE_SUFFIX)
    if lab.scene == own_scene(lab.file) and lab.frame_files and os.path.lexists(lab.scene):
        text = json.dumps({"version": NOTE_VERSION, **_identity(note, lab.frame_files)}, indent=1)
        # In a folder that cannot be written to, nobody changes the lab file either.
        with contextlib.suppress(InputError):
            write_atomic(note, text.encode())


def _other_map_of(scene: Path, frame_files: Sequence[Path]) -> str:
    """Empty if it is for this map, which may since have been either touched up or moved."""
    if not os.path.lexists(note := scene.with_suffix(NOTE_SUFFIX)):
        return ""
    noted = load_yaml(note, "the note of a scene's map").section(("version", "map", "sha256"))
    noted.check_version(NOTE_VERSION)
    is_same = any(noted[key].text() == now for key, now in _identity(note, frame_files).items())
    return "" if is_same else noted["map"].text()


def _identity(note: Path, frame_files: Sequence[Path]) -> dict[str, str]:
    """The last of a map's files is the one with its walls."""
    map_file = same_frame_as(frame_files[0].resolve())
    return {
        "map": os.path.relpath(map_file, note.parent.resolve()),
        "sha256": hashlib.sha256(frame_files[-1].read_bytes()).hexdigest(),
    }


def check_meshes(robots: Sequence[LabRobot], entries: Sequence[Value]) -> None:
    meshes: dict[str, Path | None] = {}
    for robot, entry in zip(robots, entries, strict=True):
        model = robot.model
        if model.id not in meshes and model.mesh:
            read_glb(model.mesh)
        # Pages know a robot's model only by its id.
        if meshes.setdefault(model.id, model.mesh) != model.mesh:
            raise entry.error(
                f"two models are named '{model.id}' and look different; rename one's file."
            )
