"""The robot's end of an ARCOS link: bytes in, bytes out."""

import math
from contextlib import suppress
from dataclasses import replace
from typing import Any

from veto_common.geometry import Pose
from veto_robit_aria.arcos.commands import (
    BAUD_RATES,
    MAX_INTEGER,
    SYNC0,
    SYNC2,
    Command,
    SimCommand,
    argument_of,
)
from veto_robit_aria.arcos.config import encode_config, encode_identity
from veto_robit_aria.arcos.fields import Fields, PacketError
from veto_robit_aria.arcos.framing import FrameReader, frame
from veto_robit_aria.arcos.sim_packets import encode_sim_stat
from veto_robit_aria.arcos.sip import Flag, encode_sip
from veto_robit_aria.tuning import CALIBRATIONS
from veto_sim.body import Body
from veto_sim.devices.device import Device
from veto_sim.firmware.aux_ports import AuxPorts
from veto_sim.firmware.laser import LaserPort
from veto_sim.firmware.motion import Motion
from veto_sim.firmware.reports import config_of, sim_stat_of, sip_of
from veto_sim.world import BlockedError

STAT_ONCE, STAT_STREAM = 1, 2
ROUNDING_S = 1e-6
_CALIBRATIONS = {int(calibration.command): key for key, calibration in CALIBRATIONS.items()}


class Firmware(Device):
    def __init__(self, body: Body, name: str, watchdog_ms: int) -> None:
        self.body = body
        self.config = config_of(body.model, name, watchdog_ms)
        self.frames = FrameReader()
        self.emergency_stop = False
        """The red button."""
        self.aux = AuxPorts()
        self.last_tune = b""
        """What the buzzer was last told to play."""
        self.watchdog_stops = 0
        self._start = body.pose
        self._stored_calibration = {key: getattr(self.config, key) for key in CALIBRATIONS}
        self._fed_at = self._report_at = 0.0
        self._was_fed = False
        self.close_link()

    @property
    def is_open(self) -> bool:
        return self._awaited_sync > SYNC2

    def close_link(self) -> None:
        """Stop, forget the client's settings and wait for a sync."""
        self.baud = BAUD_RATES[0]
        self.motion = Motion(self.body, self.config)
        self._laser = LaserPort(self.body)
        self._awaited_sync = SYNC0
        self._reporting = self._streaming_stat = False
        self._sonar_on = True
        super().close_link()
        self.frames.clear()

    def reboot(self) -> None:
        self.close_link()
        self.config = replace(self.config, **self._stored_calibration)
        self.body.encoders.pose = Pose()

    def receive(self, data: bytes, now: float) -> None:
        for payload in self.frames.feed(data, now):
            if self.is_open:
                self._fed_at = now
                with suppress(PacketError):
                    self._obey(payload, now)
            else:
                self._sync(payload[0])

    def control(self, now: float) -> None:
        """Set the wheels' speed for the step that begins at `now`."""
        body = self.body
        fed = now - self._fed_at < self.config.watchdog_ms / 1000 - ROUNDING_S
        if self._was_fed and not fed and (body.linear or body.angular):
            self.watchdog_stops += 1
        self._was_fed = fed
        if self.emergency_stop:
            self.motion.enabled = False
            body.stop_dead()
        self.motion.apply(fed)

    def report(self, now: float) -> None:
        """Send a SIP and what follows it, if one is due."""
        if not self._reporting or now < self._report_at - ROUNDING_S:
            return
        cycle = self.config.sip_ms / 1000
        self._report_at = max(self._report_at + cycle, now + cycle / 2)
        flags = (
            Flag.MOTORS_ON * self.motion.enabled
            | Flag.SONAR_ON * self._sonar_on
            | Flag.EMERGENCY_STOP * self.emergency_stop
        )
        sip = sip_of(self.body, self.config, flags, self._sonar_on)
        for payload in (encode_sip(sip), *self._laser.packets(sip), *self.aux.packets(now)):
            self._send(payload)
        if self._streaming_stat:
            self._send_stat()

    def _sync(self, number: int) -> None:
        if number == SYNC0 or number == self._awaited_sync:
            self._send(
                encode_identity(self.config.identity) if number == SYNC2 else bytes([number])
            )
            self._awaited_sync = number + 1
        else:
            self._awaited_sync = SYNC0

    def _obey(self, payload: bytes, now: float) -> None:
        number = payload[0]
        if number == SimCommand.SET_POSE:
            x, y, degrees = Fields(payload).numbers("x3i")
            self._teleport(Pose(x / 1000, y / 1000, math.radians(degrees)))
            return
        argument = argument_of(payload)
        value = argument if isinstance(argument, int) else 0
        match number:
            case Command.OPEN:
                self._reporting, self._report_at = True, now
            case Command.CLOSE:
                self.closes += 1
                self.close_link()
            case Command.CONFIG:
                self._send(encode_config(self.config))
            case Command.SONAR:
                self._sonar_on = bool(value)
            case Command.SETO:
                self.body.encoders.pose = Pose()
            case Command.HOSTBAUD if 0 <= value < len(BAUD_RATES):
                self.baud = BAUD_RATES[value]
            case SimCommand.RESET:
                self._teleport(self._start)
                self.body.encoders.pose = Pose()
            case SimCommand.STAT:
                self._streaming_stat = value == STAT_STREAM
                if value == STAT_ONCE:
                    self._send_stat()
            case _:
                self.motion.obey(number, value)
                self._laser.obey(number, value)
                self.aux.obey(number, argument, now)
                self._remember(number, argument)

    def _remember(self, number: int, argument: int | bytes | None) -> None:
        if number == Command.SAY and isinstance(argument, bytes):
            self.last_tune = argument
        elif (key := _CALIBRATIONS.get(number)) and isinstance(argument, int):
            change: dict[str, Any] = {key: argument}
            if CALIBRATIONS[key].lowest <= argument <= MAX_INTEGER:
                self.config = replace(self.config, **change)

    def _teleport(self, pose: Pose) -> None:
        with suppress(BlockedError):
            self.body.hull.place(pose)

    def _send_stat(self) -> None:
        self._send(encode_sim_stat(sim_stat_of(self.body), self.config.sip_ms))

    def _send(self, payload: bytes) -> None:
        self._emit(frame(payload))
