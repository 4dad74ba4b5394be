"""`veto demo`: runs the bundled lab."""

import argparse
from dataclasses import replace
from pathlib import Path

from veto_bringup.cli import up
from veto_bringup.cli.result import Result
from veto_bringup.lab import DEMO_LAB, EXAMPLE_RULES, Rules
from veto_bringup.lab_file import load_lab


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--map", type=Path, metavar="FILE", help="another map in place of the office"
    )
    parser.add_argument(
        "--live", action="store_true", help="start in an empty world, and map it by driving"
    )
    parser.add_argument(
        "--rules", action="store_true", help="run the example rules: rabbits, and care near people"
    )
    up.add_lab_arguments(parser)
    parser.add_argument("--no-open", action="store_true", help="do not open the browser")


def run(args: argparse.Namespace) -> Result:
    lab = replace(load_lab(DEMO_LAB, args.map, args.live), record=args.record, rviz=args.rviz)
    if args.rules:
        # In a scene of their own, since the rabbits would stay in the demo's.
        scene = lab.scene.with_name(f"rules-{lab.scene.name}")
        lab = replace(lab, rules=Rules(EXAMPLE_RULES), scene=scene)
    return up.run_lab(lab, args.port, not args.no_open, args.lan)
