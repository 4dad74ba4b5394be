"""A serial cable in memory, so that the real driver can run on a simulation's own clock."""

from veto_robit_aria.links import Link
from veto_sim.simulation import Simulation


class Cable(Link):
    """Bytes are lost while it is unplugged, and while its ends differ in baud rate."""

    has_baud = True

    def __init__(self, simulation: Simulation, robot: str) -> None:
        self.name = f"the simulated {robot}"
        self.plugged_in = True
        self._simulation = simulation
        self._firmware = simulation.robots[robot]
        self._baud = 0

    def open(self, now: float) -> bool:
        self._firmware.take_output()
        return True

    def set_baud(self, baud: int) -> None:
        self._baud = baud

    def read(self) -> bytes:
        data = self._firmware.take_output()
        return data if self._carries() else b""

    def write(self, data: bytes) -> None:
        if self._carries():
            self._firmware.receive(data, self._simulation.now)

    def close(self) -> None:
        self._baud = 0

    def _carries(self) -> bool:
        return self.plugged_in and self._baud == self._firmware.baud
