"""A device on a pseudo-terminal, which any program can open as a serial port."""

import os
import termios
import tty
from contextlib import suppress
from pathlib import Path

from veto_sim.devices.device import Device

READ_BYTES = 16_384
OUTPUT_SPEED = 5


class Terminal:
    """Bytes are lost while it is unplugged, and while its ends differ in baud rate."""

    def __init__(self, device: Device, path: Path) -> None:
        """`path` becomes a link to the terminal, as udev makes for a USB adapter."""
        self.device = device
        self.path = path
        self.plugged_in = True
        self._ends: tuple[int, int] | None = None
        self.attach()

    def attach(self) -> None:
        self.close()
        self._ends = ours, theirs = os.openpty()
        os.set_blocking(ours, False)
        tty.setraw(theirs)
        self.path.symlink_to(os.ttyname(theirs))

    def close(self) -> None:
        """As when the USB adapter is pulled out. `attach` puts it back."""
        if self._ends:
            self.path.unlink()
            for end in self._ends:
                os.close(end)
        self._ends = None

    def exchange(self, now: float) -> None:
        data, carries = b"", False
        if self._ends:
            with suppress(BlockingIOError):
                data = os.read(self._ends[0], READ_BYTES)
            rate = termios.tcgetattr(self._ends[0])[OUTPUT_SPEED]
            carries = self.plugged_in and rate == getattr(termios, f"B{self.device.baud}")
        self.device.receive(data if carries else b"", now)
        output = self.device.take_output()
        if carries:
            self.inject(output)

    def inject(self, data: bytes) -> None:
        """Put bytes on the line to the client, as noise does."""
        if self._ends and data:
            with suppress(BlockingIOError):
                os.write(self._ends[0], data)
