"""A lab's process plan as `ros2 launch` actions."""

import atexit
import contextlib
from dataclasses import replace
from pathlib import Path
from typing import Any

from launch.actions import DeclareLaunchArgument, LogInfo, OpaqueFunction
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node

from launch import LaunchDescription
from veto_bringup.lab_file import load_lab
from veto_bringup.plan import Plan, Process, prepare
from veto_common.errors import VetoError

RESPAWN_DELAY_S = 0.5
BOOLEAN = ["true", "false"]


def describe(lab: Path | None, open_browser: bool) -> Any:
    """The launch description. With no `lab`, the argument `lab:=FILE` is required."""
    return LaunchDescription(
        [
            DeclareLaunchArgument(
                "lab", default_value=lab and str(lab), description="The lab file"
            ),
            DeclareLaunchArgument("map", default_value="", description="Replaces the lab's map"),
            DeclareLaunchArgument(
                "live", default_value="false", choices=BOOLEAN, description="Map while driving"
            ),
            DeclareLaunchArgument("port", default_value="", description="Replaces the lab's port"),
            DeclareLaunchArgument(
                "lan", default_value="false", choices=BOOLEAN, description="Let other machines join"
            ),
            DeclareLaunchArgument(
                "open",
                default_value=str(open_browser).lower(),
                choices=BOOLEAN,
                description="Open the browser once the lab is ready",
            ),
            DeclareLaunchArgument(
                "use_sim_time", default_value="false", choices=BOOLEAN, description="Follow /clock"
            ),
            OpaqueFunction(function=_start),
        ]
    )


def _start(context: Any) -> list[Any]:
    def argument(name: str) -> str:
        return str(LaunchConfiguration(name).perform(context))

    map_path = Path(argument("map")) if argument("map") else None
    lab = load_lab(Path(argument("lab")), map_path, argument("live") == "true")
    if port := argument("port"):
        if not port.isdigit() or int(port) > 65535:
            raise VetoError(f"port must be a number from 0 to 65535, not '{port}'.")
        lab = replace(lab, port=int(port))
    if argument("lan") == "true":
        lab = lab.on_lan()
    run = contextlib.ExitStack()
    atexit.register(run.close)
    plan = run.enter_context(
        prepare(lab, argument("open") == "true", argument("use_sim_time") == "true")
    )
    warnings = [LogInfo(msg=f"warning: {warning}") for warning in lab.warnings]
    return [*warnings, *(_action(plan, process) for process in plan.processes)]


def _action(plan: Plan, process: Process) -> Any:
    return Node(
        package=process.package,
        executable=process.executable,
        namespace=process.namespace,
        exec_name=process.label,
        arguments=list(process.arguments),
        parameters=[plan.parameter_file(process)],
        additional_env=dict(plan.environment),
        respawn=process.is_node,
        respawn_delay=RESPAWN_DELAY_S,
        output="screen",
    )
