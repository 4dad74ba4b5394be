"""A process of a lab, the list that the lab file's sections fill, and the finished plan."""

import contextlib
import json
import socket
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from veto_common.dds import Network
from veto_common.files import write_atomic
from veto_common.started import STARTED_FILE

LOOPBACK = "127.0.0.1"


@dataclass(frozen=True)
class Process:
    package: str
    executable: str
    namespace: str = "/veto"
    parameters: Mapping[str, object] = field(default_factory=dict)
    arguments: tuple[str, ...] = ()
    is_node: bool = True
    remappings: Mapping[str, str] = field(default_factory=dict)
    is_daemon: bool = False
    """It is no node, but runs as long as the lab does."""
    environment: Mapping[str, str] = field(default_factory=dict)
    """Beside the plan's."""
    is_beside_simulator: bool = False
    """The simulator serves only loopback, so this must run on the simulated robots' machine."""

    @property
    def is_kept_running(self) -> bool:
        """Restarted if it dies. Anything else runs once."""
        return self.is_node or self.is_daemon

    @property
    def node_name(self) -> str:
        return f"{self.namespace}/{self.remappings.get('__node', self.executable)}"

    @property
    def label(self) -> str:
        if self.namespace == "/veto":
            return self.executable
        robot = self.namespace.strip("/")
        return robot if self.executable == "robit" else f"{robot}_{self.executable}"


class ProcessList:
    """The processes of one run, while they are being planned."""

    def __init__(
        self, folder: Path, held: contextlib.ExitStack, ports: dict[str, int] | None = None
    ) -> None:
        """Reserved ports are kept until `held` is closed. `ports` are an earlier plan's."""
        self.held = held
        self.ports = {} if ports is None else ports
        self.folder = folder
        """Private to this run, for what must outlive a restarted process."""
        self.needs_simulator = self.takes_photos = False
        self._processes: list[Process] = []
        self._passed = defaultdict[tuple[str, str], dict[str, object]](dict)

    def add(self, process: Process) -> None:
        self._processes.append(process)

    def pass_to(self, executable: str, parameters: Mapping[str, object], robot: str = "") -> None:
        """Gives parameters to a process that another section adds, whether earlier or later."""
        self._passed[executable, f"/{robot or 'veto'}"] |= parameters

    def with_passed(self, process: Process) -> Process:
        passed = self._passed[process.executable, process.namespace]
        return replace(process, parameters={**process.parameters, **passed})

    def finished(self) -> tuple[Process, ...]:
        return tuple(self.with_passed(process) for process in self._processes)

    def reserve_port(self, purpose: str) -> int:
        """While a socket is bound to a port, the kernel gives it to nobody else. This one never
        listens, so the simulator can, also after a restart."""
        if purpose not in self.ports:
            holder = self.held.enter_context(socket.socket())
            holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            holder.bind((LOOPBACK, 0))
            self.ports[purpose] = holder.getsockname()[1]
        return self.ports[purpose]


class Change(NamedTuple):
    """To the processes of a running lab."""

    started: list[Process]
    ended: list[Process]


@dataclass(frozen=True)
class Plan:
    processes: tuple[Process, ...]
    environment: Mapping[str, str]
    folder: Path
    """Private to this run: the key, parameter files, and what outlives a restarted process."""
    follow: Callable[[float], Change | None] | None = None
    """Given the monotonic time, it says what is to change because the lab file has."""

    def parameter_file(self, process: Process) -> Path:
        return self.folder / f"{process.namespace.strip('/')}.{process.executable}.yaml"

    def environment_of(self, process: Process) -> dict[str, str]:
        started = {STARTED_FILE: str(started_file(self.folder, process))}
        return {**self.environment, **process.environment, **started}

    def write_parameters(self, use_sim_time: bool = False) -> None:
        for process in self.processes:
            # A parameter file cannot give an empty list a type, so those are left to the default.
            parameters = {key: value for key, value in process.parameters.items() if value != []}
            parameters["use_sim_time"] = use_sim_time
            # JSON is YAML, and its quotes keep a name such as "on" a string.
            text = json.dumps({"/**": {"ros__parameters": parameters}}, ensure_ascii=False)
            write_atomic(self.parameter_file(process), text.encode())


def started_file(folder: Path, process: Process) -> Path:
    return folder / f"{process.label}.started"


def environment(network: Network) -> dict[str, str]:
    return {
        **network.environment(),
        # The matrices are tiny, and idle BLAS threads spin.
        "OPENBLAS_NUM_THREADS": "1",
        "PYTHONUNBUFFERED": "1",
    }
