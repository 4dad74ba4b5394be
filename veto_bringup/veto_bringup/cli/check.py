"""`veto check`: validates a lab file without starting anything."""

import argparse
import sys
from pathlib import Path

from veto_bringup.cli.result import Result
from veto_bringup.lab_file import load_lab


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("lab", type=Path, metavar="LAB", help="the lab file")


def run(args: argparse.Namespace) -> Result:
    lab = load_lab(args.lab)
    for warning in lab.warnings:
        print(f"veto: warning: {warning}", file=sys.stderr)
    lines = [f"{args.lab} is fine: {lab.map.name}, with the viewer on {lab.host} port {lab.port}."]
    robots = {}
    for robot in lab.robots:
        x, y, yaw = (round(float(value), 3) for value in robot.start)
        how = "simulated" if robot.simulated else f"{robot.driver} driver"
        lines.append(f"  {robot.name}: {robot.model.id}, {how}, starting at [{x}, {y}, {yaw}]")
        robots[robot.name] = {
            "model": robot.model.id,
            "driver": robot.driver,
            "simulated": robot.simulated,
            "start": {"x": x, "y": y, "yaw": yaw},
        }
    viewer = {"host": lab.host, "port": lab.port}
    report = {"map": str(lab.map), "robots": robots, "viewer": viewer, "warnings": lab.warnings}
    return Result("\n".join(lines), report)
