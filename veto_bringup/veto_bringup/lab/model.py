"""A lab as its file describes it: a map, robots, a viewer, and any optional sections."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import ClassVar, Self, TypeVar

from veto_bringup.lab.values import Key
from veto_bringup.process import ProcessList
from veto_common.config import Value
from veto_common.dds import Network
from veto_common.errors import InputError, suggest
from veto_common.geometry import Pose
from veto_robit.model import RobotModel
from veto_robit.safety_settings import SafetySettings
from veto_server.link.token import HubAddress
from veto_sim.cameras.moment import Poster
from veto_teleop_vr import address
from veto_teleop_vr.server.access.certificate import Identity, self_signed
from veto_teleop_vr.server.access.keys import LOGIN_DAYS
from veto_teleop_vr.server.hub import RECONNECT_WINDOW_S


@dataclass(frozen=True)
class ViewerAccess:
    name: str = ""
    """The host in links, if not the machine's address."""
    always_tls: bool = False
    own_identity: Identity | None = None
    allow: tuple[str, ...] = ()
    deny: tuple[str, ...] = ()
    reconnect_window: float = RECONNECT_WINDOW_S
    login_days: float = LOGIN_DAYS
    url: str = ""
    """The page's, behind a proxy."""
    proxy: tuple[str, ...] = ()
    datagram_port: int | None = None
    """Without one, it is the page's own. 0 stands for none at all."""

    def names(self, host: str) -> list[str]:
        return [name for name in (self.name, *address.names_of(host)) if name]

    def identity(self, host: str, run_folder: Path) -> Identity | None:
        if self.own_identity or (address.is_loopback(host) and not self.always_tls):
            return self.own_identity
        return self_signed(self.names(host), run_folder)


LIVE = "live"
SCENE_SUFFIX = ".scene.json"
SIMULATED_PORT = "sim"
DISCOVERY_PORT = 11811


@dataclass(frozen=True)
class Described:
    """Where a robot's own description is."""

    file: Path | None
    """Without one, the robot publishes it."""
    folder: Path
    """Its packages are looked for from here."""


@dataclass(frozen=True)
class LabRobot:
    name: str
    model: RobotModel
    model_source: str
    """The model's id, or the path of its file."""
    driver: str
    options: Mapping[str, str]
    start: Pose
    safety: SafetySettings
    is_placed: bool = True
    """Otherwise it must find its own place in the map, and only the simulator is told `start`."""
    agent: Path | None = None
    """The file of a RoomsWorld agent that drives it."""
    described: Described | None = None

    @property
    def simulated(self) -> bool:
        return is_simulated(self.driver, self.options)


@dataclass(frozen=True)
class LiveMapping:
    extend: Path | None = None
    save: Path | None = None
    is_external: bool = False
    """Something else publishes /map, such as slam_toolbox."""
    file: Path | None = None
    """Where this run keeps VETO's map. That is `save`, unless an earlier run has taken it."""


@dataclass(frozen=True)
class Scan:
    file: Path
    near: tuple[float, ...] = ()
    """Its rough x, y and perhaps yaw."""


@dataclass(frozen=True)
class Machine:
    name: str
    server: str
    """Of the hub, which runs the server: the HOST:PORT that the others dial."""
    has_viewer: bool
    robots: tuple[str, ...]
    network: Network = field(default_factory=Network)
    """Its own DDS, which no other machine of the lab shares."""
    topics: tuple[str, ...] = ()
    """Patterns for what else it may send and read."""

    @property
    def share(self) -> str:
        parts = []
        if self.server:
            parts.append("the server")
        if self.has_viewer:
            parts.append("a viewer")
        return ", ".join([*parts, *self.robots])

    @property
    def ros_name(self) -> str:
        return self.name.lower().replace("-", "_")


class OptionalSection(ABC):
    """A top-level key of the lab file that adds something to a lab, such as `rules`.

    A subclass holds that section's keys, its checks and its processes. It is registered in
    `OPTIONAL_SECTIONS`, in load.py. Its docstring and its keys go into the manual.
    """

    NAME: ClassVar[str]
    KEYS: ClassVar[Mapping[str, Key]]

    @classmethod
    @abstractmethod
    def read(cls, value: Value, lab: "Lab") -> Self:
        """Checks the section against the rest of the lab. It raises `value.error(...)`."""

    @abstractmethod
    def add_processes(self, lab: "Lab", processes: ProcessList) -> None:
        """Adds its own processes, and passes parameters to others."""

    def summary(self, lab: "Lab") -> str:
        """Its line in the output of `veto check`, if it has one."""
        return ""


Kind = TypeVar("Kind", bound=OptionalSection)


@dataclass(frozen=True)
class Lab:
    file: Path
    map: Path
    """With `live`, this is only the building that simulated robots drive in."""
    robots: tuple[LabRobot, ...]
    host: str
    port: int
    discovery: str
    """How far DDS reaches: localhost or subnet. Each of the `machines` has its own."""
    seed: int
    warnings: tuple[str, ...]
    scene: Path
    """The file that keeps what operators add. The first edit creates it."""
    movements: Path
    calibrations: Path
    frame_files: tuple[Path, ...] = ()
    """The files of the map that gives the lab its frame. A live map may begin a new frame."""
    live: LiveMapping | None = None
    access: ViewerAccess = field(default_factory=ViewerAccess)
    record: Path | None = None
    """The folder of the bag to write."""
    rviz: bool = False
    study: Path | None = None
    """A study file. Starting the lab then runs that study in it."""
    is_roomsworld: bool = False
    sections: tuple[OptionalSection, ...] = ()
    tables: tuple[float, ...] = ()
    """Four numbers each."""
    posters: tuple[Poster, ...] = ()
    scan: Scan | None = None
    seen_elsewhere: Path | None = None
    """A study keeps what cameras see out of the map's folder, so that all trials start alike."""
    people: int = 0
    """How many scripted people walk about the simulated building."""
    machines: tuple[Machine, ...] = ()
    """The server's comes first. With none, the lab runs on one machine."""
    here: Machine | None = None
    """The one whose share is to run."""
    changes: str = ""
    """What a study's condition has laid over the file."""

    @property
    def network(self) -> Network:
        if self.machines:
            return (self.here or self.machines[0]).network
        return Network(self.discovery == "subnet")

    @property
    def hub(self) -> HubAddress | None:
        """Only a lab on several machines has one."""
        if len(self.machines) < 2:
            return None
        host, _, port = self.machines[0].server.partition(":")
        return HubAddress(host, int(port))

    @property
    def local_robots(self) -> tuple[LabRobot, ...]:
        return tuple(r for r in self.robots if not self.here or r.name in self.here.robots)

    @property
    def has_local_viewer(self) -> bool:
        return not self.here or self.here.has_viewer

    def on_machine(self, name: str | None) -> "Lab":
        known = {machine.name.lower(): machine for machine in self.machines}
        if name and not known:
            raise InputError(self.file, f"this lab has no `machines`, so none is '{name}'.")
        if not name and len(known) < 2:
            return replace(self, here=next(iter(known.values()), None))
        if (key := (name or "").lower()) not in known:
            cause = f"there is no machine '{name}'" if name else "say which --machine this is"
            raise InputError(self.file, f"{cause}; {suggest(key, (m.name for m in self.machines))}")
        return replace(self, here=known[key])

    def section(self, kind: type[Kind]) -> Kind | None:
        return next((section for section in self.sections if isinstance(section, kind)), None)

    def with_section(self, new: OptionalSection) -> "Lab":
        """It takes the place of any of its kind."""
        others = (section for section in self.sections if type(section) is not type(new))
        return replace(self, sections=(*others, new))

    @property
    def runs_server(self) -> bool:
        return not self.here or self.here is self.machines[0]

    @property
    def frame_name(self) -> str:
        """What a measurement of something's place in the map holds for."""
        return self.map_name if self.frame_files else self.scene.name.removesuffix(SCENE_SUFFIX)

    @property
    def map_name(self) -> str:
        return "a live map" if self.live else self.map.name

    def on_lan(self) -> "Lab":
        """Serving other machines too."""
        return replace(self, host=address.EVERYWHERE) if address.is_loopback(self.host) else self


def is_simulated(driver: str, options: Mapping[str, str]) -> bool:
    return driver == "aria" and options.get("port", "").lower() == SIMULATED_PORT
