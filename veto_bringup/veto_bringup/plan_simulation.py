"""The simulator's share of the process plan, and how simulated robots' drivers reach it."""

import contextlib
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from veto_bringup.lab import Lab
from veto_bringup.process import Process
from veto_teleop_vr import address

LOOPBACK = "127.0.0.1"


class SimulationPlan(NamedTuple):
    processes: list[Process]
    driver_options: Mapping[str, Mapping[str, str]]
    """By robot."""


def plan_simulation(lab: Lab, folder: Path) -> SimulationPlan:
    robots = [robot for robot in lab.robots if robot.simulated]
    if not robots:
        return SimulationPlan([], {})
    firmware = dict(zip((robot.name for robot in robots), _free_ports(len(robots)), strict=True))
    parameters = {
        "map": str(lab.map),
        "robots": list(firmware),
        "models": [robot.model_source for robot in robots],
        "starts": [float(value) for robot in robots for value in robot.start],
        "ports": list(firmware.values()),
        "seed": lab.seed,
        "state_file": str(folder / "simulator.json"),
    }
    options = {name: {"port": f"{LOOPBACK}:{port}"} for name, port in firmware.items()}
    return SimulationPlan([Process("veto_sim", "simulator", parameters=parameters)], options)


def _free_ports(count: int) -> list[int]:
    with contextlib.ExitStack() as stack:
        probes = [stack.enter_context(address.listen(LOOPBACK, 0)) for _ in range(count)]
        return [probe.getsockname()[1] for probe in probes]
