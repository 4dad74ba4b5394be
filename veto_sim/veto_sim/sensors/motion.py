"""Sensors that tell where the robot is, or how its wheels have turned."""

import math
from collections.abc import Mapping, Sequence
from typing import ClassVar

from veto_common.geometry import Pose
from veto_robit.model_parts import SensorSpec
from veto_sim.sensors.base import Carrier, Datum, Heading, Option, Position, Sensor


class GroundTruth(Sensor):
    def data(self) -> Mapping[str, Datum]:
        x, y, yaw = self.pose
        x, y = self.distort([x, y]).tolist()
        return {"Location": Position(x, y, self.mount.z), "Orientation": Heading(yaw)}


class Odometry(Sensor):
    """It adds up the wheels' steps, so it drifts as they do, and by its own noise and curve."""

    def __init__(self, spec: SensorSpec, carrier: Carrier) -> None:
        super().__init__(spec, carrier)
        self.estimate = Pose()
        self._counted = carrier.encoders.pose

    def advance(self) -> Pose:
        wheels = self.carrier.encoders.pose
        step, self._counted = wheels.relative_to(self._counted), wheels
        self.estimate = self.estimate.compose(Pose(*self.distort(step).tolist()))
        return self.estimate

    def data(self) -> Mapping[str, Datum]:
        return {"Pose": self.advance()}

    def operate(self, opcode: str, parameters: Sequence[float]) -> bool:
        if opcode == "RESET":
            self.estimate, self._counted = Pose(), self.carrier.encoders.pose
        return opcode == "RESET"


class Ins(Odometry):
    """Dead reckoning from the robot's true pose at the start, or at the last reset."""

    def __init__(self, spec: SensorSpec, carrier: Carrier) -> None:
        super().__init__(spec, carrier)
        self._origin = carrier.hull.pose

    def data(self) -> Mapping[str, Datum]:
        x, y, yaw = self._origin.compose(self.advance()).compose(self.mount.pose)
        return {"Location": Position(x, y, self.mount.z), "Orientation": Heading(yaw)}

    def operate(self, opcode: str, parameters: Sequence[float]) -> bool:
        if known := super().operate(opcode, parameters):
            self._origin = self.carrier.hull.pose
        return known


class Encoder(Sensor):
    """On a wheel at its mount. Driving forward counts down, and wraps after a whole turn."""

    OPTIONS: ClassVar[Mapping[str, Option]] = {"resolution": Option(1.0, 0.001, 360)}
    SHARES_A_MESSAGE = True
    _zero = 0.0

    @property
    def degrees(self) -> float:
        wheels = self.carrier.encoders
        rolled = wheels.distance - self.mount.y * wheels.turn
        return math.degrees(rolled / self.carrier.model.likely_wheels.radius)

    def data(self) -> Mapping[str, Datum]:
        turned = self.distort([math.fmod(self._zero - self.degrees, 360)])[0]
        return {"Tick": int(turned / self.options["resolution"])}

    def configuration(self) -> Mapping[str, Datum]:
        return {"Resolution": math.radians(self.options["resolution"])}

    def operate(self, opcode: str, parameters: Sequence[float]) -> bool:
        if opcode == "RESET":
            self._zero = self.degrees
        return opcode == "RESET"
