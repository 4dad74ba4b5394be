"""A robot on an open connection: its packets become readings, and its state a verdict."""

from collections.abc import Callable, Iterator

from veto_robit.driver import Reading
from veto_robit.model import RobotModel
from veto_robit_aria.arcos.commands import Command, command
from veto_robit_aria.arcos.config import CONFIG_TYPE, Config, decode_config
from veto_robit_aria.arcos.sim_packets import LASER_TYPES
from veto_robit_aria.arcos.sip import SIP_TYPES, Flag, Sip, decode_sip
from veto_robit_aria.calibrator import Calibrator
from veto_robit_aria.motors import Motors, brakes_as_modelled
from veto_robit_aria.odometry import Odometer
from veto_robit_aria.params import Params
from veto_robit_aria.sensors import SipSensors
from veto_robit_aria.sim_laser import SimLaser
from veto_robit_aria.tuning import Tuning

LATE_S = 0.6
LATE_CYCLES = 4


class ConnectedRobot:
    def __init__(
        self,
        model: RobotModel,
        params: Params,
        config: Config,
        tuning: Tuning,
        odometer: Odometer,
        send: Callable[[bytes], None],
        now: float,
    ) -> None:
        self._model = model
        self._params = params
        self._config = config
        self._odometer = odometer
        self._motors = Motors(tuning, params, config, send)
        self._sensors = SipSensors(model, params)
        self._send = send
        self.calibrator = Calibrator(config, self.send_to_accessory)
        self.calibrator.want(tuning.calibration)
        self._laser: SimLaser | None = None
        if model.laser and config.is_simulator:
            self._laser = SimLaser(model.laser, self.send_to_accessory)
        self.sip: Sip | None = None
        self._now = self._sip_at = now
        self._late_s = max(LATE_S, LATE_CYCLES * config.sip_ms / 1000)
        odometer.forget_counters()
        self.send_to_accessory(command(Command.SONAR, int(bool(model.sonars))))

    def wake(self, now: float) -> None:
        """Call before anything else is sent at a new time."""
        # After a pause the watchdog has stopped the robot, and any byte may start it again.
        if 0 < self._config.watchdog_ms / 1000 < now - self._now:
            self._motors.halt(now)
        self._now = now

    def read(self, payload: bytes) -> list[Reading]:
        if payload[0] in SIP_TYPES:
            self.sip, self._sip_at = decode_sip(payload), self._now
            self._motors.observe(self.sip, self._now)
            odometry = self._odometer.update(self.sip, self._params, self._now)
            return [odometry, *self._sensors.read(self.sip, self._now)]
        if payload[0] in LASER_TYPES and self._laser:
            scan = self._laser.read(payload, self._now)
            return [scan] if scan else []
        if payload[0] == CONFIG_TYPE:
            self.calibrator.observe(decode_config(payload))
        return []

    def keep_running(self) -> None:
        if self.obstacle:
            self._motors.halt(self._now)
        self._motors.repeat(self._now)
        self.calibrator.keep_running(self._now)
        if self._laser:
            self._laser.keep_running(self._now)

    def move(self, linear: float, angular: float) -> None:
        if not self.obstacle:
            self._motors.move(linear, angular, self._now)

    def tune(self, tuning: Tuning) -> None:
        self._motors.tune(tuning, self._now)
        self.calibrator.want(tuning.calibration)

    def ask_for_power(self) -> str | None:
        """Returns why the motors cannot come on, if they cannot."""
        if self._is_late or (self.sip and self.sip.flags & Flag.EMERGENCY_STOP):
            return self.obstacle
        self._motors.ask_for_power()
        return None

    @property
    def _is_late(self) -> bool:
        return self._now - self._sip_at > self._late_s

    @property
    def obstacle(self) -> str | None:
        """Why the robot cannot move, for the operator."""
        if self._is_late:
            return "The robot has stopped reporting; check its power and its cable."
        return self._motors.obstacle

    def warnings(self) -> Iterator[str]:
        """What is wrong with a robot that can still move, most urgent first."""
        if sip := self.sip:
            bumpers = self._sensors.bumpers(sip)
            for end, pressed in (("front", bumpers.front), ("rear", bumpers.rear)):
                if any(pressed):
                    yield f"A {end} bumper is pressed."
            if sip.left_stalled and sip.right_stalled:
                yield "Both wheels are stalled."
            elif sip.left_stalled or sip.right_stalled:
                yield f"The {'left' if sip.left_stalled else 'right'} wheel is stalled."
            if sip.flags & Flag.OVERHEATING:
                yield "The robot is overheating."
            if sip.faults:
                yield f"The firmware reports fault 0x{sip.faults:04X}."
            if sip.decivolts < self._config.low_decivolts:
                yield f"The battery is low ({sip.decivolts / 10:.1f} V)."
        if self._config.watchdog_ms == 0:
            yield "The firmware's watchdog is off, so a dead link would not stop the robot."
        if not brakes_as_modelled(self._model.limits, self._params, self._config):
            yield "The firmware cannot brake as hard as the model says; lower linear_decel."
        yield from self.calibrator.warnings()

    def send_to_accessory(self, frames: bytes) -> None:
        # Any command feeds the watchdog, so the present speed goes ahead of it.
        self._motors.restate(self._now)
        self._send(frames)
