"""A lab: a map, robots and a viewer."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from veto_common.geometry import Pose
from veto_robit.model import RobotModel
from veto_robit.safety.settings import SafetySettings

DEMO_LAB = Path(__file__).parent / "worlds" / "demo.yaml"
SIMULATED_PORT = "sim"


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

    @property
    def simulated(self) -> bool:
        return is_simulated(self.driver, self.options)


@dataclass(frozen=True)
class Lab:
    file: Path
    map: Path
    robots: tuple[LabRobot, ...]
    host: str
    port: int
    discovery: str
    """How far DDS looks for peers: localhost or subnet."""
    proximity: Mapping[str, float]
    seed: int
    warnings: tuple[str, ...]


def is_simulated(driver: str, options: Mapping[str, str]) -> bool:
    return driver == "aria" and options.get("port", "").lower() == SIMULATED_PORT
