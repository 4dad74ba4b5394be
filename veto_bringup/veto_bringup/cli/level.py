"""Generate the 3D level of a map."""

import argparse
import io
import sys
from pathlib import Path

from veto_bringup.cli.command import Result, add_force_argument, check_outputs
from veto_common.errors import InputError
from veto_common.files import write_atomic


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("map", type=Path, metavar="MAP", help="an ARIA .map or a Nav2 .yaml file")
    parser.add_argument(
        "-o", "--output", type=Path, required=True, metavar="OUT.glb", help="the level to write"
    )
    parser.add_argument(
        "--rooms",
        type=Path,
        metavar="LABELS.png",
        help="also write an image of the map's size with a number for each room, and 0 for none",
    )
    parser.add_argument(
        "--scene",
        type=Path,
        metavar="FILE",
        help="take corrections and pictures from this scene, in place of the map's own",
    )
    parser.add_argument(
        "--scan", type=Path, metavar="FILE", help="align this mesh or point cloud, and include it"
    )
    add_force_argument(parser)


def run(args: argparse.Namespace) -> Result:
    from PIL import Image

    from veto_bringup.cli.true_level import true_level
    from veto_bringup.lab.scene import scene_of, seen_beside
    from veto_mapping.maps.load import load_map
    from veto_server.scene.store import Store

    _check_output(args.output, ".glb")
    if args.rooms:
        _check_output(args.rooms, ".png")
    building = load_map(args.map)
    check_outputs(
        filter(None, (args.output, args.rooms)),
        [*building.files, *filter(None, [args.scan])],
        args.force,
    )
    if args.scene and not args.scene.is_file():
        raise InputError(args.scene, "there is no such file.")
    scene, warnings, scan = args.scene or scene_of(args.map), list(building.warnings), None
    if args.scan:
        from veto_mapping.level.scan.parts import load_scan

        scan = load_scan(args.scan, building.grid)
    seen = seen_beside(scene, is_simulated=not seen_beside(scene).is_dir())
    level, pictures = true_level(building, Store(scene).load().tree, seen, warnings, scan)
    for warning in warnings:
        print(f"veto: warning: {warning}", file=sys.stderr)
    write_atomic(args.output, level.glb)
    if args.rooms:
        image = io.BytesIO()
        Image.fromarray(level.layout.image()).save(image, "PNG")
        write_atomic(args.rooms, image.getvalue())
    xmin, ymin, xmax, ymax = level.bounds
    rooms = "1 room" if level.rooms == 1 else f"{level.rooms:,} rooms"
    return Result(
        text=f"Wrote {args.output}: {xmax - xmin:.1f} x {ymax - ymin:.1f} m, "
        f"{level.walls:,} walls, {rooms}, {level.triangles:,} triangles"
        + (f", {pictures:,} pictures." if pictures else "."),
        json={
            "walls": level.walls,
            "rooms": level.rooms,
            "triangles": level.triangles,
            "pictures": pictures,
            "bounds": [round(value, 3) for value in level.bounds],
        },
    )


def _check_output(path: Path, suffix: str) -> None:
    if path.suffix.lower() != suffix:
        raise InputError(path, f"the name of this output must end in {suffix}.")
    if not path.parent.is_dir():
        raise InputError(path, f"there is no folder {path.parent}.")
