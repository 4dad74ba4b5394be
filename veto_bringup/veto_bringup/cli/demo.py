"""`veto demo`: runs the bundled lab."""

import argparse
import contextlib
import glob
import os
from dataclasses import replace
from pathlib import Path

from veto_bringup.cli import command, up
from veto_bringup.cli.command import Result
from veto_bringup.demos import (
    BOXING_SCENE,
    DEMO_3D_LAB,
    DEMO_INSPECTION_LAB,
    DEMO_LAB,
    DEMO_VICON_LAB,
    EXAMPLE_RULES,
)
from veto_bringup.lab.gazebo import write_demo_lab
from veto_bringup.lab.load import load_lab
from veto_bringup.lab.model import LIVE, Lab
from veto_bringup.lab.reconstruction import Reconstruction, detector_named
from veto_bringup.lab.record import USUAL_FOLDER, Record
from veto_bringup.lab.rules import Rules
from veto_bringup.lab.scene import MOVEMENTS_SUFFIX, beside_scene, scene_in_state_folder
from veto_bringup.plan.viewer import private_folder
from veto_common.errors import InputError, VetoError
from veto_common.files import write_atomic
from veto_sim.people.crowd import MAX_PEOPLE


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--map", type=Path, metavar="FILE", help="use this map in place of the office"
    )
    parser.add_argument(
        "--live", action="store_true", help="start in an empty world, and map it by driving"
    )
    parser.add_argument(
        "--rules", action="store_true", help="run the example rules: rabbits, and care near people"
    )
    parser.add_argument(
        "--people",
        type=command.count(0, MAX_PEOPLE),
        metavar="N",
        help="how many scripted people walk about; 0 for none",
    )
    own_lab = parser.add_mutually_exclusive_group()
    own_lab.add_argument(
        "--3d",
        dest="cameras",
        action="store_true",
        help="make a true copy from the cameras: a table, posters and people",
    )
    own_lab.add_argument(
        "--vicon", action="store_true", help="add simulated motion capture, and a walking figure"
    )
    own_lab.add_argument(
        "--inspection",
        action="store_true",
        help="hunt a simulated gas leak, with a heat map, buttons and a recording",
    )
    own_lab.add_argument(
        "--gazebo", action="store_true", help="drive Nav2's TurtleBot 3 in Gazebo instead"
    )
    parser.add_argument(
        "--objects",
        nargs="?",
        const="default",
        metavar="MODEL",
        help="with --3d, recognise objects; the default model is a download of 170 MB",
    )
    parser.add_argument("--boxing", action="store_true", help="set out a boxing round, for VR")
    up.add_lab_arguments(parser)
    parser.add_argument("--no-open", action="store_true", help="do not open the browser")


def run(args: argparse.Namespace) -> Result:
    if args.objects and not args.cameras:
        raise VetoError("--objects goes only with --3d.")
    if args.gazebo:
        return _run_gazebo(args)
    file = DEMO_VICON_LAB if args.vicon else DEMO_3D_LAB if args.cameras else DEMO_LAB
    file = DEMO_INSPECTION_LAB if args.inspection else file
    if args.map and file != DEMO_LAB and str(args.map).lower() != LIVE:
        raise VetoError(f"that demo is laid out for its own map; adapt {file} to yours.")
    lab = load_lab(file, args.map, args.live)
    lab = replace(lab, record=args.record, rviz=args.rviz)
    if args.people is not None:
        lab = replace(lab, people=args.people)
    elif args.map or args.live:
        # The demo's people belong to the finished office.
        lab = replace(lab, people=0)
    # Each in a scene of its own, since what it adds would stay in the building's.
    if extras := [name for name in ("rules", "vicon", "boxing", "objects") if getattr(args, name)]:
        plain = scene_in_state_folder(lab.map)
        lab = replace(lab, scene=plain.with_name("-".join([*extras, plain.name])))
    _gather_files(lab)
    if record := lab.section(Record):
        # The demo's own folder is part of the installation.
        lab = lab.with_section(replace(record, folder=Path(USUAL_FOLDER).absolute()))
    if args.objects and (cameras := lab.section(Reconstruction)):
        detector = detector_named(args.objects, Path(args.objects).expanduser())
        lab = lab.with_section(replace(cameras, detector=detector))
    if args.rules:
        lab = lab.with_section(Rules(EXAMPLE_RULES))
    if args.boxing:
        _set_out(BOXING_SCENE, lab.scene)
    return up.run_lab(lab, args.port, not args.no_open, args.lan)


def _run_gazebo(args: argparse.Namespace) -> Result:
    if args.map or args.rules or args.people or args.boxing:
        raise VetoError("--gazebo has its own world, with no --map, --rules, --people or --boxing.")
    with private_folder() as folder:
        lab = load_lab(write_demo_lab(folder, args.live))
        lab = replace(lab, record=args.record, rviz=args.rviz)
        # The lab file is gone after this run, and the map is not VETO's to write beside.
        scene = scene_in_state_folder(lab.map)
        movements = beside_scene(scene, MOVEMENTS_SUFFIX)
        lab = replace(lab, scene=lab.scene if lab.live else scene, movements=movements)
        return up.run_lab(lab, args.port, not args.no_open, args.lan)


def _gather_files(lab: Lab) -> None:
    """All the demos share their movements and calibrations. Release 0.1.0 kept a set for each."""
    folder = lab.movements.parent
    with contextlib.suppress(OSError):
        for file in folder.glob(f"*-{glob.escape(lab.movements.name)}/*"):
            if not (lab.movements / file.name).exists():
                lab.movements.mkdir(exist_ok=True)
                file.rename(lab.movements / file.name)
        earlier = [*folder.glob(f"*-{glob.escape(lab.calibrations.name)}")]
        if earlier and not lab.calibrations.exists():
            max(earlier, key=os.path.getmtime).rename(lab.calibrations)


def _set_out(bundled: Path, scene: Path) -> None:
    """Afresh each time, since the last boxer has knocked it all over."""
    try:
        scene.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(scene, f"cannot be written ({error.strerror}).") from None
    write_atomic(scene, bundled.read_bytes())
