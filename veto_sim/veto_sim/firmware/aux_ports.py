"""The firmware's AUX serial ports, and the devices that are plugged into them."""

from collections.abc import Iterator

from veto_robit_aria.arcos.commands import AUX_PORTS
from veto_sim.devices.device import Device

BUFFER_BYTES = 200


class AuxPorts:
    def __init__(self) -> None:
        self.devices: dict[str, Device] = {}
        """By the name of the port: aux1, aux2 or aux3."""
        self._held = dict.fromkeys(AUX_PORTS, b"")
        self._wanted = dict.fromkeys(AUX_PORTS, 0)

    def obey(self, number: int, argument: int | bytes | None, now: float) -> None:
        for name, device in self.devices.items():
            if number == AUX_PORTS[name].write and isinstance(argument, bytes):
                device.receive(argument, now)
            elif number == AUX_PORTS[name].read and argument == 0:
                device.take_output()
                self._held[name], self._wanted[name] = b"", 0
            elif number == AUX_PORTS[name].read and isinstance(argument, int):
                self._wanted[name] = argument

    def packets(self, now: float) -> Iterator[bytes]:
        """A request is answered only once all the bytes that it asks for are there."""
        for name, device in self.devices.items():
            device.receive(b"", now)
            held, wanted = (
                (self._held[name] + device.take_output())[-BUFFER_BYTES:],
                self._wanted[name],
            )
            if 0 < wanted <= len(held):
                yield bytes([AUX_PORTS[name].reply]) + held[:wanted]
                held, self._wanted[name] = held[wanted:], 0
            self._held[name] = held
