"""The driver for robots with ARCOS firmware: it joins a link, a session and a robot."""

import math
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from veto_common.errors import VetoError, suggest
from veto_common.health import Health, Level
from veto_robit.driver import Driver, DriverSetup, Motion, Reading
from veto_robit_aria.arcos.commands import BAUD_RATES
from veto_robit_aria.arcos.config import Config
from veto_robit_aria.arcos.fields import PacketError
from veto_robit_aria.arcos.session import Event, Opened, Packet, Phase, Session
from veto_robit_aria.links import Link, LinkError, link_to
from veto_robit_aria.odometry import Odometer
from veto_robit_aria.params import params_for, read_params
from veto_robit_aria.robot import ConnectedRobot

RECONNECT_S = 0.25


class AriaDriver(Driver):
    OPTIONS: Mapping[str, str] = {
        "port": "host:port, or a serial device such as /dev/ttyUSB0",
        "params": "an ARIA .p file, for a subtype of robot that is not built in",
        "baud": "the serial rate of the robot at power-on (9600 unless it was changed)",
    }
    FILE_OPTIONS = ("params",)

    def __init__(self, setup: DriverSetup, link: Link | None = None) -> None:
        """A given `link` stands in for the `port` option."""
        super().__init__(setup)
        options = setup.options
        for key in options.keys() - self.OPTIONS.keys():
            raise VetoError(f"the aria driver has no option '{key}'; {suggest(key, self.OPTIONS)}")
        if link is None and "port" not in options:
            raise VetoError(f"the aria driver needs a port: {self.OPTIONS['port']}.")
        self._link = link or link_to(options["port"].strip())
        self._user_params = read_params(Path(options["params"])) if "params" in options else None
        self._session = Session(_first_baud(options, self._link), self._faster_baud)
        self._odometer = Odometer()
        self._robot: ConnectedRobot | None = None
        self._link_is_open = False
        self._link_trouble = ""
        self._now, self._retry_at = 0.0, -math.inf
        self._connections = 0

    def poll(self, now: float) -> list[Reading]:
        self._now = now
        readings: list[Reading] = []
        try:
            if not self._link_is_open and not self._open_link():
                return readings
            if self._robot:
                self._robot.wake(now)
            for event in self._session.receive(self._link.read(), now):
                readings += self._on_event(event)
            if self._robot:
                self._robot.keep_running()
            self._session.keep_alive()
            self._flush()
        except LinkError as error:
            self._drop_link(error)
        return readings

    def move(self, motion: Motion) -> None:
        if self._robot:
            self._robot.move(motion.linear, motion.angular)
            try:
                self._flush()
            except LinkError as error:
                self._drop_link(error)

    def health(self) -> Health:
        obstacle = self._robot.obstacle if self._robot else self._why_not_connected()
        if obstacle:
            return Health(Level.ERROR, obstacle, self._values())
        if warnings := self._warnings():
            return Health(Level.WARN, " ".join(warnings), self._values())
        return Health(Level.OK, "Ready.", self._values())

    def close(self) -> None:
        if self._link_is_open:
            self._session.close()
            with suppress(LinkError):
                self._flush()
        self._drop_link(LinkError("the driver was closed"))

    def _open_link(self) -> bool:
        if self._now >= self._retry_at and self._link.open(self._now):
            self._link_is_open = True
            self._session.start(self._now)
        return self._link_is_open

    def _drop_link(self, error: LinkError) -> None:
        self._link_trouble = f"No connection to the robot at {self._link.name}: {error}."
        self._link.close()
        self._session.stop()
        self._link_is_open, self._robot = False, None
        self._retry_at = self._now + RECONNECT_S

    def _flush(self) -> None:
        if self._session.baud:
            self._link.set_baud(self._session.baud)
        self._link.write(self._session.take_output())

    def _on_event(self, event: Event) -> list[Reading]:
        if isinstance(event, Opened):
            self._on_opened(event.config)
        elif not isinstance(event, Packet):
            raise LinkError("it fell silent; check its power and its cable")
        elif self._robot:
            try:
                return self._robot.read(event.payload)
            except PacketError:
                self._session.bad_packets += 1
        return []

    def _on_opened(self, config: Config) -> None:
        self._connections += 1
        self._link_trouble = ""
        if params := params_for(config.identity.subtype, self._user_params):
            send = self._session.send
            self._robot = ConnectedRobot(
                self.model, params, config, self._odometer, send, self._now
            )

    def _faster_baud(self, config: Config) -> int:
        params = params_for(config.identity.subtype, self._user_params)
        return params.faster_baud if params else 0

    def _why_not_connected(self) -> str:
        session, port = self._session, self._link.name
        if session.phase is Phase.OPEN and session.config:
            subtype = session.config.identity.subtype
            return f"The robot's subtype '{subtype}' is not built in; give its .p file as params."
        if session.unanswered and session.phase is Phase.CONFIGURING:
            return "The robot does not send its configuration; the line may be noisy."
        if session.unanswered:
            return f"The robot at {port} does not answer; check its power and its cable."
        return self._link_trouble or f"Connecting to the robot at {port}."

    def _warnings(self) -> list[str]:
        warnings = list(self._robot.warnings()) if self._robot else []
        user, config = self._user_params, self._session.config
        if user and config and user.subtype not in ("", config.identity.subtype.lower()):
            subtype = config.identity.subtype
            warnings.append(f"{user.path.name} is for a {user.subtype}, but this is a {subtype}.")
        return warnings

    def _values(self) -> dict[str, object]:
        session = self._session
        values: dict[str, object] = {
            "port": self._link.name,
            "connections": self._connections,
            "bad_frames": session.frames.bad_frames,
            "skipped_bytes": session.frames.skipped_bytes,
            "bad_packets": session.bad_packets,
        }
        if session.baud:
            values["baud"] = session.baud
        if config := session.config:
            values["subtype"], values["serial"] = config.identity.subtype, config.serial
            values["firmware"], values["watchdog_ms"] = config.firmware, config.watchdog_ms
        return values


def _first_baud(options: Mapping[str, str], link: Link) -> int | None:
    written = options.get("baud", str(BAUD_RATES[0])).strip()
    if written not in map(str, BAUD_RATES):
        raise VetoError(f"baud must be one of {', '.join(map(str, BAUD_RATES))}, not '{written}'.")
    if "baud" in options and not link.has_baud:
        raise VetoError(f"baud is for serial ports, and {link.name} is not one.")
    return int(written) if link.has_baud else None
