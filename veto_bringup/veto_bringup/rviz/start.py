"""Starts rviz2. A lab runs on without it."""

import argparse
import os
import shutil
import sys


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("config")
    parser.add_argument("--sim-time", action="store_true", help="follow /clock")
    args, _ = parser.parse_known_args()
    if not (rviz := shutil.which("rviz2")):
        print(
            "veto: rviz2 is not installed here, so the lab runs without it; source a ROS "
            f"installation that has it. The configuration is {args.config}",
            file=sys.stderr,
        )
        return 1
    # Stdout is for the ready line alone.
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    clock = f"use_sim_time:={str(args.sim_time).lower()}"
    return os.execv(rviz, [rviz, "-d", args.config, "--ros-args", "-p", clock])
