"""`veto demo`: runs the bundled lab."""

import argparse
from dataclasses import replace
from pathlib import Path

from veto_bringup.cli import up
from veto_bringup.cli.result import Result
from veto_bringup.lab import DEMO_LAB
from veto_bringup.lab_file import load_lab


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--map", type=Path, metavar="FILE", help="an ARIA .map or Nav2 .yaml in place of the office"
    )
    parser.add_argument(
        "--live", action="store_true", help="start in an empty world, and map it by driving"
    )
    up.add_lab_arguments(parser)
    parser.add_argument("--no-open", action="store_true", help="do not open the browser")


def run(args: argparse.Namespace) -> Result:
    lab = replace(load_lab(DEMO_LAB, args.map, args.live), record=args.record, rviz=args.rviz)
    return up.run_lab(lab, args.port, not args.no_open, args.lan)
