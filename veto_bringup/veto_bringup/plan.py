"""The process plan: what runs for a lab. `veto up` and the launch files both run this."""

import contextlib
import json
import os
import socket
import tempfile
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass
from pathlib import Path

from veto_bringup.lab import LIVE, Lab, LabRobot
from veto_bringup.plan_simulation import plan_simulation
from veto_bringup.process import Process as Process
from veto_common.errors import VetoError
from veto_common.files import write_atomic
from veto_teleop_vr import address
from veto_teleop_vr.access.certificate import Identity

PRIVATE = 0o600


@dataclass(frozen=True)
class Plan:
    processes: tuple[Process, ...]
    environment: Mapping[str, str]
    folder: Path
    """Private to this run: the key, parameter files, and what outlives a restarted process."""

    def parameter_file(self, process: Process) -> Path:
        return self.folder / f"{process.namespace.strip('/')}.{process.executable}.yaml"


@contextlib.contextmanager
def prepare(lab: Lab, open_browser: bool = False, use_sim_time: bool = False) -> Iterator[Plan]:
    """Check that the lab can start on this machine, and hold what its run needs."""
    with address.listen(lab.host, lab.port) as probe:
        port = probe.getsockname()[1]
    with _own_domain(), tempfile.TemporaryDirectory(prefix="veto-") as name:
        folder = Path(name)
        key = address.new_key()
        write_atomic(folder / "key", key.encode(), PRIVATE)
        identity = lab.joining.identity(lab.host, folder)
        host = lab.joining.names(lab.host)[0]
        url = address.operator_url(host, port, key, identity.pin if identity else "")
        write_atomic(folder / "url", url.encode(), PRIVATE)
        processes = _processes(lab, port, folder, open_browser, identity)
        plan = Plan(processes, _environment(lab), folder)
        for process in plan.processes:
            parameters = {**process.parameters, "use_sim_time": use_sim_time}
            # JSON is YAML, and its quotes keep a name such as "on" a string.
            text = json.dumps({"/**": {"ros__parameters": parameters}}, ensure_ascii=False)
            write_atomic(plan.parameter_file(process), text.encode())
        yield plan


def node_names(lab: Lab) -> list[str]:
    """The full names of the nodes that a running lab has."""
    processes = _processes(lab, lab.port, Path(), open_browser=False)
    return [f"{process.namespace}/{process.executable}" for process in processes if process.is_node]


def _processes(
    lab: Lab, port: int, folder: Path, open_browser: bool, identity: Identity | None = None
) -> tuple[Process, ...]:
    simulation = plan_simulation(lab, folder)
    proximity = {f"proximity.{key}": value for key, value in lab.proximity.items()}
    relay = {"robots": [robot.name for robot in lab.robots], **proximity}
    announce = (str(folder / "url"), *(r.name for r in lab.robots), *["--open"] * open_browser)
    return (
        _map_server(lab),
        _scene(lab),
        *simulation.processes,
        _pose_source(lab, folder),
        Process("veto_mapping", "planner", parameters={"await_zones": True}),
        *(_robit(r, simulation.driver_options.get(r.name, {}), folder) for r in lab.robots),
        Process("veto_server", "relay", parameters=relay),
        _viewer(lab, port, folder, identity),
        Process("veto_bringup", "announce", arguments=announce, is_node=False),
    )


def _viewer(lab: Lab, port: int, folder: Path, identity: Identity | None) -> Process:
    parameters = {
        "host": lab.host,
        "port": port,
        "name": lab.joining.name,
        "key_file": str(folder / "key"),
        "kicks_file": str(folder / "kicks.json"),
        # A parameter file cannot give an empty list a type.
        "allow": [*lab.joining.allow] or [""],
        "deny": [*lab.joining.deny] or [""],
        "reconnect_window": float(lab.joining.reconnect_window),
        **({key: str(path) for key, path in identity._asdict().items()} if identity else {}),
    }
    return Process("veto_teleop_vr", "viewer", parameters=parameters)


def _map_server(lab: Lab) -> Process:
    source = LIVE if lab.live else str(lab.map)
    parameters = {"map": source, "lab": str(lab.file), "await_scene": True}
    if lab.live and lab.live.extend:
        parameters["places_from"] = str(lab.live.extend)
    return Process("veto_mapping", "map_server", parameters=parameters)


def _scene(lab: Lab) -> Process:
    models = [robot.model for robot in lab.robots]
    meshes = sorted({f"{model.id}={model.mesh}" for model in models if model.mesh})
    # A parameter file cannot give an empty list a type.
    parameters = {"file": str(lab.scene), "meshes": meshes or [""]}
    return Process("veto_server", "scene", parameters=parameters)


def _pose_source(lab: Lab, folder: Path) -> Process:
    unplaced = [robot.name for robot in lab.robots if not robot.is_placed]
    # A parameter file cannot give an empty list a type.
    parameters: dict[str, object] = {"unplaced": unplaced} if unplaced else {}
    if not lab.live or lab.live.is_external:
        return Process("veto_mapping", "localizer", parameters=parameters)
    parameters |= {
        "extend": str(lab.live.extend or ""),
        "save": str(lab.live.save or ""),
        "lab": str(lab.file),
        "state_file": str(folder / "map.yaml"),
    }
    return Process("veto_mapping", "mapper", parameters=parameters)


def _robit(robot: LabRobot, simulated_options: Mapping[str, str], folder: Path) -> Process:
    parameters = {
        **robot.options,
        **simulated_options,
        "model": robot.model_source,
        "driver": robot.driver,
        "start": [float(value) * robot.is_placed for value in robot.start],
        "stop_file": str(folder / f"{robot.name}.stop"),
        "await_zones": True,
        "safety": asdict(robot.safety),
    }
    return Process("veto_robit", "robit", f"/{robot.name}", parameters)


def _environment(lab: Lab) -> dict[str, str]:
    return {
        # Set whatever the shell says, since sourcing ROS makes it SUBNET without being asked.
        "ROS_AUTOMATIC_DISCOVERY_RANGE": lab.discovery.upper(),
        # The matrices are tiny, and idle BLAS threads spin.
        "OPENBLAS_NUM_THREADS": "1",
        "PYTHONUNBUFFERED": "1",
    }


def ros_domain() -> int:
    domain = os.environ.get("ROS_DOMAIN_ID", "").strip() or "0"
    if not domain.isdigit() or int(domain) > 232:
        raise VetoError(f"ROS_DOMAIN_ID must be a number from 0 to 232, not '{domain}'.")
    return int(domain)


@contextlib.contextmanager
def _own_domain() -> Iterator[None]:
    """Two labs in one ROS domain would drive each other's robots."""
    domain = ros_domain()
    # An abstract socket is a lock that the kernel frees however this process ends.
    with socket.socket(socket.AF_UNIX) as lock:
        try:
            lock.bind(f"\0veto-lab-{domain}")
        except OSError:
            raise VetoError(
                f"another lab is running in ROS domain {domain}; "
                f"stop it, or start this one with ROS_DOMAIN_ID={(domain + 1) % 100}."
            ) from None
        yield
