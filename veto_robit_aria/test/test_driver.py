"""The driver against a scripted real robot. The simulator's tests drive it through a world."""

import math
from dataclasses import replace

import pytest

from veto_common.errors import VetoError
from veto_common.health import Level
from veto_robit.driver import DriverSetup, Motion, Odometry, driver_class
from veto_robit.model import load_model
from veto_robit_aria.arcos.commands import Command, SimCommand, argument_of
from veto_robit_aria.arcos.config import Config, Identity, encode_config, encode_identity
from veto_robit_aria.arcos.framing import FrameReader, frame
from veto_robit_aria.arcos.sip import Flag, Sip, encode_sip
from veto_robit_aria.driver import AriaDriver
from veto_robit_aria.links import Link

MODEL = replace(load_model("patrolbot"), laser=None)
CONFIG = Config(
    Identity("rosie", "Pioneer", "patrolbot-sh"),
    "AB1234",
    *(360, 1500, 300, 2000),
    *(100, 115, 2000),
    *(100, 750, 100, 100, 300, 300),
    *(6, 6, False, "3.0"),
)


class Bench(Link):
    """Answers the handshake, sends `sip` at every fifth poll and records the commands."""

    name = "the bench"

    def __init__(self, config=CONFIG, model=MODEL, has_baud=False, **options):
        self.config, self.has_baud, self.baud = config, has_baud, None
        self.sip = Sip(decivolts=130, flags=Flag.MOTORS_ON)
        self.configs_to_ignore = self.polls = 0
        self.deaf_at = None
        self.commands, self.reply, self.reporting = [], b"", False
        self.driver = AriaDriver(DriverSetup("rosie", model, options), self)

    def open(self, now):
        return True

    def close(self):
        self.reporting = False

    def set_baud(self, baud):
        self.baud = baud

    def read(self):
        reply, self.reply = self.reply, b""
        if self.reporting and self.sip and self.polls % 5 == 0:
            reply += frame(encode_sip(self.sip))
        return b"" if self.has_baud and self.baud == self.deaf_at else reply

    def write(self, data):
        for payload in FrameReader().feed(data, 0):
            sent = payload[0], argument_of(payload)
            self.commands.append(sent)
            if not self.reporting and sent in ((0, None), (1, None)):
                self.reply += frame(payload)
            elif sent == (2, None):
                self.reply += frame(encode_identity(self.config.identity))
            elif sent == (Command.OPEN, 1):
                self.reporting = True
            elif sent == (Command.CONFIG, 1):
                self.configs_to_ignore -= 1
                self.reply += frame(encode_config(self.config)) * (self.configs_to_ignore < 0)

    def run(self, seconds):
        readings = []
        for _ in range(round(seconds * 50)):
            self.polls += 1
            readings += self.driver.poll(self.polls / 50)
        return readings

    def sent(self, number):
        return [argument for sent, argument in self.commands if sent == number]

    def says(self, level, words):
        health = self.driver.health()
        return health.level == level and words in health.message


@pytest.fixture
def bench():
    bench = Bench()
    bench.run(1)
    assert bench.says(Level.OK, "Ready")
    bench.commands.clear()
    return bench


def test_the_driver_is_registered():
    assert driver_class("aria") is AriaDriver


@pytest.mark.parametrize(
    ("options", "error"),
    [
        ({}, "needs a port"),
        ({"port": "ttyUSB0"}, "host:port or a device"),
        ({"port": "localhost:70000"}, "host:port or a device"),
        ({"port": "/dev/ttyS0", "baud": "9601"}, "baud must be one of"),
        ({"port": "localhost:8101", "baud": "9600"}, "baud is for serial ports"),
        ({"port": "/dev/ttyS0", "param": "a.p"}, "did you mean 'params'"),
        ({"port": "/dev/ttyS0", "params": "absent.p"}, "absent.p: there is no such file"),
    ],
)
def test_a_bad_option_is_explained(options, error):
    with pytest.raises(VetoError, match=error):
        AriaDriver(DriverSetup("rosie", MODEL, options))


def test_zero_speed_and_the_limits_come_before_the_motors():
    bench = Bench()
    bench.driver.move(Motion(1.0, 1.0, bench.driver.model.limits))
    bench.run(1)
    assert bench.commands[:4] == [(0, None), (1, None), (2, None), (Command.OPEN, 1)]
    enable = bench.commands.index((Command.ENABLE, 1))
    assert bench.commands[enable - 8 : enable] == [
        *((Command.VEL, 0), (Command.RVEL, 0), (Command.SETV, 1000), (Command.SETRV, 80)),
        *((Command.SETA, 700), (Command.SETA, -1200), (Command.SETRA, 143), (Command.SETRA, -201)),
    ]
    assert set(bench.sent(Command.VEL)) == {0}


def test_a_new_speed_is_written_at_once_and_an_old_one_now_and_then(bench):
    bench.driver.move(Motion(0.3, math.radians(-25), bench.driver.model.limits))
    bench.driver.move(Motion(0.3, math.radians(-25), bench.driver.model.limits))
    assert bench.commands == [(Command.VEL, 300), (Command.RVEL, -25)]
    bench.run(0.5)
    assert bench.sent(Command.VEL) == [300] * 3


def test_speeds_are_capped_and_nonsense_is_zero(bench):
    bench.driver.move(Motion(-1e9, 0, bench.driver.model.limits))
    bench.driver.move(Motion(math.nan, 1, bench.driver.model.limits))
    assert (bench.sent(Command.VEL), bench.sent(Command.RVEL)) == ([-1000, 0], [0, 0])


def test_a_speed_that_is_not_repeated_ends(bench):
    bench.driver.move(Motion(0.3, 0, bench.driver.model.limits))
    bench.run(1.1)
    assert bench.sent(Command.VEL)[-1] == 0


def test_pulses_follow_the_robots_own_watchdog():
    bench = Bench(replace(CONFIG, watchdog_ms=80))
    bench.run(1)
    for _ in range(20):
        bench.commands.clear()
        bench.run(0.04)
        assert bench.commands


@pytest.mark.parametrize(("serial", "expected"), [("AB1234", False), ("SIM", True)])
def test_simulator_commands_go_only_to_a_simulator(serial, expected):
    bench = Bench(replace(CONFIG, serial=serial), load_model("patrolbot"))
    bench.run(3)
    assert any(bench.sent(number) for number in SimCommand) == expected
    assert bench.says(Level.ERROR, "give its laser_port") != expected


def test_config_is_asked_for_until_it_comes():
    bench = Bench()
    bench.configs_to_ignore = 3
    bench.run(1.2)
    assert bench.says(Level.ERROR, "does not send its configuration")
    assert not bench.sent(Command.ENABLE)
    bench.run(1)
    assert bench.says(Level.OK, "Ready")


def test_an_unknown_subtype_is_named_and_a_file_makes_it_work(tmp_path):
    config = replace(CONFIG, identity=Identity("r", "Pioneer", "rover"))
    bench = Bench(config)
    assert bench.run(1) == []
    assert bench.says(Level.ERROR, "'rover' is not built in; give its .p file")
    assert not bench.sent(Command.ENABLE)

    (tmp_path / "rover.p").write_text("Subclass rover\nDistConvFactor 0.5")
    bench = Bench(config, params=str(tmp_path / "rover.p"))
    bench.run(1)
    bench.sip = replace(bench.sip, x=400)
    assert [r.pose.x for r in bench.run(0.1) if isinstance(r, Odometry)] == [0.2]

    bench = Bench(params=str(tmp_path / "rover.p"))
    bench.run(1)
    assert bench.says(Level.WARN, "rover.p is for a rover, but this is a patrolbot-sh")


@pytest.mark.parametrize(
    ("resets", "deaf_at", "baud"), [(True, None, 38400), (True, 38400, 9600), (False, None, 9600)]
)
def test_the_baud_rate_rises_only_where_it_can(resets, deaf_at, baud):
    bench = Bench(replace(CONFIG, resets_baud=resets), has_baud=True)
    bench.deaf_at = deaf_at
    bench.run(2)
    assert (bench.baud, bench.sent(Command.HOSTBAUD)) == (baud, [2] * resets)
    assert bench.says(Level.OK, "Ready")


def test_motors_switched_off_at_the_robot_stay_off(bench):
    bench.driver.move(Motion(0.3, 0, bench.driver.model.limits))
    bench.sip = replace(bench.sip, flags=0)
    bench.run(3)
    bench.driver.move(Motion(0.4, 0, bench.driver.model.limits))
    assert bench.says(Level.ERROR, "MOTORS button")
    assert (bench.sent(Command.ENABLE), bench.sent(Command.VEL)[-1]) == ([], 0)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"left_stalled": True}, "left wheel is stalled"),
        ({"rear_bumpers": 4}, "rear bumper"),
        ({"decivolts": 112}, "battery is low (11.2 V)"),
        ({"flags": Flag.MOTORS_ON | Flag.OVERHEATING}, "overheating"),
        ({"faults": 2}, "fault 0x0002"),
    ],
)
def test_trouble_that_allows_motion_is_a_warning(bench, change, words):
    bench.sip = replace(bench.sip, **change)
    bench.run(0.1)
    assert bench.says(Level.WARN, words)


@pytest.mark.parametrize(
    ("change", "words"), [({"watchdog_ms": 0}, "watchdog is off"), ({"accel_top": 900}, "brake")]
)
def test_unsafe_firmware_settings_are_a_warning(change, words):
    bench = Bench(replace(CONFIG, **change))
    bench.run(1)
    assert bench.says(Level.WARN, words)


def test_a_robot_that_stops_reporting_is_stopped_then_given_up(bench):
    bench.driver.move(Motion(0.3, 0, bench.driver.model.limits))
    bench.sip = None
    bench.run(0.7)
    assert bench.says(Level.ERROR, "stopped reporting")
    assert bench.sent(Command.VEL)[-1] == 0
    bench.run(1.4)
    assert bench.says(Level.ERROR, "fell silent")


def test_packets_that_are_a_little_late_are_tolerated(bench):
    sip, bench.sip = bench.sip, None
    bench.run(0.4)
    assert bench.says(Level.OK, "Ready")
    bench.sip = sip
    assert any(isinstance(reading, Odometry) for reading in bench.run(0.1))
    assert bench.driver.health().values["connections"] == 1


def test_noise_is_counted_and_survived(bench):
    bench.reply = b"junk\xfa\xfb\x05abcde" + frame(b"\x32short")
    assert any(isinstance(reading, Odometry) for reading in bench.run(0.1))
    values = bench.driver.health().values
    assert (values["bad_frames"], values["bad_packets"], values["skipped_bytes"]) == (1, 1, 10)


def test_closing_stops_the_robot(bench):
    bench.driver.close()
    assert bench.commands == [(11, 0), (21, 0), (Command.ENABLE, 0), (Command.CLOSE, 1)]


def test_calibration_is_sent_with_its_sign_and_read_back():
    bench = Bench(drift_factor="-40", ticks_mm="130")
    bench.run(4)
    assert bench.sent(Command.DRIFT_FACTOR) == [-40] * 4
    assert bench.says(Level.WARN, "DriftFactor was set to -40, but the robot reports 0.")
    bench.reply = frame(encode_config(replace(CONFIG, drift_factor=-40, ticks_mm=130)))
    bench.run(0.1)
    health = bench.driver.health()
    assert (health.level, health.values["DriftFactor"], health.values["TicksMM"]) == (0, -40, 130)


def test_enabling_the_motors_fails_with_the_reason(bench):
    bench.sip = replace(bench.sip, flags=Flag.EMERGENCY_STOP)
    bench.run(0.1)
    assert "emergency stop is pressed" in bench.driver.enable_motors()
    bench.sip = None
    bench.run(0.7)
    assert "stopped reporting" in bench.driver.enable_motors()
    assert "Connecting" in Bench().driver.enable_motors()
    assert not bench.sent(Command.ENABLE)


def test_motors_switched_off_at_the_robot_can_be_enabled_on_purpose(bench):
    bench.sip = replace(bench.sip, flags=0)
    bench.run(0.1)
    assert bench.driver.enable_motors() is None
    bench.run(0.1)
    assert bench.sent(Command.ENABLE) == [1]


def test_new_ramps_reach_the_firmware_within_its_own_tops(bench):
    tuning = bench.driver.tuning.ramped("linear_accel", 0.2, MODEL.limits)
    bench.driver.tune(tuning.ramped("linear_decel", 1e308, MODEL.limits))
    bench.run(0.1)
    assert bench.sent(Command.SETA) == [200, -2000]


@pytest.mark.parametrize(
    ("ramp", "value"),
    [("linear_decel", 1.1), ("angular_decel", -9), ("linear_decel", math.nan), ("linear_accel", 1)],
)
def test_no_ramp_may_undo_what_the_gate_assumes(bench, ramp, value):
    with pytest.raises(VetoError, match="the safety gate counts on"):
        bench.driver.tuning.ramped(ramp, value, MODEL.limits)
