"""The process plan: what runs for a lab, and on which of its machines."""

import contextlib
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from veto_bringup.lab.description import with_model_file
from veto_bringup.lab.model import Lab, Machine
from veto_bringup.lab.robots import add_robot_processes
from veto_bringup.lab.show import add_displays
from veto_bringup.lab.world import add_painter, add_world_processes
from veto_bringup.plan.links import link_processes
from veto_bringup.plan.simulation import add_simulator
from veto_bringup.plan.viewer import private_folder
from veto_bringup.process import Process, ProcessList

ONLY_ITS_TOPICS = {"ROS_SUPER_CLIENT": "FALSE"}
"""Told of the whole graph, each of a hundred robots would learn of all the others' topics."""


def lab_processes(
    lab: Lab, folder: Path, held: contextlib.ExitStack, ports: dict[str, int] | None = None
) -> ProcessList:
    """All that lies behind the viewer node. Its ports are kept until `held` is closed."""
    processes = ProcessList(folder, held, ports)
    lab = replace(lab, robots=tuple(with_model_file(robot, processes) for robot in lab.robots))
    add_world_processes(lab, processes)
    add_robot_processes(lab, processes)
    add_displays(lab, processes)
    for section in lab.sections:
        section.add_processes(lab, processes)
    add_painter(lab, processes)
    add_simulator(lab, processes)
    return processes


def node_names(lab: Lab) -> list[str]:
    """The full names of the nodes that a running lab has on this machine."""
    with contextlib.ExitStack() as held:
        folder = held.enter_context(private_folder())
        processes = share_of(lab, lab_processes(lab, folder, held).finished(), folder)
    names = [process.node_name for process in processes if process.is_node]
    viewers = viewer_names(lab)
    return [*names, *(f"/veto/{viewers[home]}" for home in viewers if lab.here in (None, home))]


def share_of(lab: Lab, processes: Iterable[Process], folder: Path) -> list[Process]:
    """Of those behind the viewer node."""
    if not lab.here:
        return list(processes)
    own = [process for process in processes if _home(lab, process) is lab.here]
    if server := lab.network.server:
        arguments = server, str(folder / "discovery")
        own = [
            Process(
                "veto_bringup", "discovery", arguments=arguments, is_node=False, is_daemon=True
            ),
            *map(_with_only_its_topics, own),
        ]
    return [*link_processes(lab, lab.here, folder), *own]


def _with_only_its_topics(process: Process) -> Process:
    is_aria = process.parameters.get("driver") == "aria"
    return replace(process, environment=ONLY_ITS_TOPICS) if is_aria else process


def viewer_names(lab: Lab) -> dict[Machine | None, str]:
    """Every viewer node but the first is named after its machine."""
    homes = [machine for machine in lab.machines if machine.has_viewer]
    if not homes:
        return {None: "viewer"}
    return {home: "viewer" if home is homes[0] else f"viewer_{home.ros_name}" for home in homes}


def _home(lab: Lab, process: Process) -> Machine:
    robot = ""
    if process.is_beside_simulator:
        robot = next((each.name for each in lab.robots if each.simulated), "")
    elif process.executable in ("robit", "describer"):
        robot = process.namespace.strip("/")
    return next((machine for machine in lab.machines if robot in machine.robots), lab.machines[0])
