"""Runs one benchmark, and prints its figures. `./veto bench` starts this."""

import argparse
import importlib
import json
import sys
from dataclasses import asdict
from pathlib import Path

from benchmarks.harness import Figure, Options
from veto_bringup.cli.command import count
from veto_bringup.cli.main import Parser
from veto_common.errors import VetoError

BENCHMARKS = (
    "calibrate",
    "clients",
    "cloud",
    "faults",
    "frame",
    "gazebo",
    "latency",
    "level",
    "localize",
    "navigate",
    "perception",
    "readers",
    "reconstruct",
    "relay",
    "replay",
    "rooms",
    "rules",
    "safety",
    "scene",
    "sim",
    "slam",
    "soak",
    "vicon",
    "video",
    "wan",
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", choices=BENCHMARKS)
    parser.add_argument("--runs", type=count(1), metavar="N", help="for a quick look")
    parser.add_argument("--seed", type=count(0), default=0, metavar="N")
    parser.add_argument(
        "--map", type=Path, action="append", metavar="FILE", help="use this map; may be repeated"
    )
    parser.add_argument("--json", action="store_true", help="print one JSON value")


def main() -> int:
    parser = Parser(prog="veto bench", allow_abbrev=False)
    add_arguments(parser)
    args = parser.parse_args()
    options = Options(args.runs, args.seed, args.map or [])
    try:
        figures = importlib.import_module(f"benchmarks.{args.name}").run(options)
    except VetoError as error:
        sys.exit(f"veto: {error}")
    except KeyboardInterrupt:
        return 130
    if args.json:
        print(json.dumps([asdict(figure) for figure in figures], allow_nan=False))
    else:
        print("\n".join(_line(figure) for figure in figures))
    return exit_status(figures)


def exit_status(figures: list[Figure]) -> int:
    """It is 1 if a target is missed."""
    return int(any(figure.target is not None and not figure.met for figure in figures))


def _line(figure: Figure) -> str:
    baseline = "" if figure.baseline is None else f", baseline {_number(figure.baseline)}"
    verdict = "met" if figure.met else "NOT MET"
    target = "" if figure.target is None else f" (target {figure.target}: {verdict})"
    return f"{figure.figure}: {_number(figure.value)}{baseline}{target}"


def _number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 10_000 else f"{value:.4g}"


if __name__ == "__main__":
    sys.exit(main())
