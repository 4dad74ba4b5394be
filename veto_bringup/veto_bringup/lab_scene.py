"""Where a lab keeps its scene, and whether that and the robots' meshes can be used."""

import hashlib
import os
import time
from collections.abc import Sequence
from pathlib import Path

from veto_bringup.lab import DEMO_LAB, DEMO_MAP, LabRobot, LiveMapping
from veto_common.config import Section, Value
from veto_server.scene.glb import read_glb
from veto_server.scene.store import Store

SUFFIX = ".scene.json"


def locate_scene(
    world: Section,
    lab_file: Path,
    other_map: Path | None,
    live: LiveMapping | None,
    robots: Sequence[LabRobot],
) -> tuple[Path, list[str]]:
    """The scene's file, and warnings. A scene is only right in the frame that it was drawn in,
    so `other_map`, which replaces the lab's own, has a scene of its own."""
    warnings = []
    if other_map or lab_file.resolve().parent == DEMO_LAB.resolve().parent:
        path = kept_for(other_map or DEMO_MAP)
    elif "scene" in world:
        return _checked(_named(world["scene"]), [])
    else:
        path = lab_file.absolute().with_name(lab_file.stem + SUFFIX)
    if live and not live.extend and not all(robot.simulated for robot in robots):
        run = time.strftime("%Y-%m-%d-%H%M%S")
        path = path.with_name(f"{path.name.removesuffix(SUFFIX)}.{run}{SUFFIX}")
        warnings.append(
            "a new live map has a new frame, so this run starts with an empty scene. If the "
            "robots always start at the same spots, set world.scene to keep one."
        )
    return _checked(path, warnings)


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


def _checked(path: Path, warnings: list[str]) -> tuple[Path, list[str]]:
    store = Store(path)
    return path, [*warnings, *store.missing_assets(store.load())]


def _named(value: Value) -> Path:
    path = value.path().absolute()
    if path.suffix.lower() != ".json" or "\0" in str(path):
        raise value.error(f"{value.name} must name a file that ends in .json.")
    if not os.path.isdir(path.parent):
        raise value.error(f"{value.name} is in {path.parent}, and there is no such folder.")
    return path


def kept_for(map_file: Path) -> Path:
    state = Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local" / "state")
    where = map_file.resolve()
    name = f"{where.stem[:64]}-{hashlib.sha256(bytes(where)).hexdigest()[:8]}"
    name = "demo" if where == DEMO_MAP.resolve() else name
    return state.absolute() / "veto" / "scenes" / (name + SUFFIX)
