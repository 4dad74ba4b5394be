"""Traffic between the ARIA library and AMRISim, and what the library made of it."""

import json
import math

import pytest

from veto_robit_aria.arcos.commands import argument_of, command
from veto_robit_aria.arcos.config import CONFIG_TYPE, decode_config, decode_identity
from veto_robit_aria.arcos.framing import FrameReader
from veto_robit_aria.arcos.sim_packets import (
    LASER_TYPES,
    SIM_STAT_TYPE,
    ScanAssembler,
    decode_sim_stat,
)
from veto_robit_aria.arcos.sip import Flag, decode_sip
from veto_robit_aria.odometry import Odometer
from veto_robit_aria.params import BUILT_IN

ARIA_ANGLE_FACTOR = 0.00153


class Capture:
    def __init__(self, folder, name):
        self._lines = (folder / f"capture_{name}.txt").read_text().splitlines()
        self._truth = (folder / f"capture_{name}.truth.jsonl").read_text().splitlines()

    def frames(self, direction):
        rows = (line.split() for line in self._lines if not line.startswith("#"))
        return [bytes.fromhex(row[2]) for row in rows if row[1] == direction]

    def received(self, *kinds):
        reader = FrameReader()
        payloads = reader.feed(b"".join(self.frames("R>C")), 0)
        assert (reader.bad_frames, reader.skipped_bytes) == (0, 0)
        return [payload for payload in payloads if payload[0] in kinds]

    def truth(self, kind):
        return [row for row in map(json.loads, self._truth) if row["kind"] == kind]


@pytest.fixture(params=["patrolbot", "peoplebot", "patrolbot_wrap"])
def capture(request, shared_data):
    return Capture(shared_data / "aria" / "captures", request.param)


def test_commands_are_written_as_the_library_writes_them(capture):
    for sent in capture.frames("C>R"):
        (payload,) = FrameReader().feed(sent, 0)
        assert command(payload[0], argument_of(payload)) == sent


def test_config(capture):
    config = decode_config(capture.received(CONFIG_TYPE)[0])
    assert decode_identity(capture.received(2)[0]) == config.identity
    assert capture.truth("config")[0] == {
        "kind": "config",
        "name": config.identity.name,
        "type": config.identity.kind,
        "subtype": config.identity.subtype,
        "serial": config.serial,
        "firmware": config.firmware,
        "sip_ms": config.sip_ms,
        "watchdog_ms": config.watchdog_ms,
        "trans_vel_top": config.speed_top,
        "trans_vel_max": config.max_speed,
        "rot_vel_max": config.max_turn_rate,
        "trans_accel": config.accel,
        "trans_decel": config.decel,
        "rot_accel": config.turn_accel,
        "rot_decel": config.turn_decel,
    }


def test_sips(capture):
    params, odometer = BUILT_IN[capture.truth("config")[0]["subtype"]], Odometer()
    for truth in capture.truth("sip"):
        sip = decode_sip(FrameReader().feed(bytes.fromhex(truth["hex"]), 0)[0])
        odometry = odometer.update(sip, params, 0)
        x, y, yaw = odometry.pose
        assert (x * 1000, y * 1000) == pytest.approx((truth["x_mm"], truth["y_mm"]), abs=0.01)
        library_degrees = math.degrees(yaw) * ARIA_ANGLE_FACTOR / params.angle_factor
        assert library_degrees == pytest.approx(truth["th_deg"], abs=0.001)
        assert odometry.linear * 1000 == pytest.approx(truth["vel_mm_s"])
        assert math.degrees(odometry.angular) == pytest.approx(truth["rot_deg_s"])
        assert (sip.left_speed, sip.right_speed) == (truth["left_mm_s"], truth["right_mm_s"])
        assert (sip.decivolts / 10, sip.flags) == (truth["battery_v"], truth["flags"])
        assert bool(sip.flags & Flag.MOTORS_ON) == truth["motors"]
        assert (sip.left_stalled or sip.right_stalled) == bool(truth["stall"])
        assert [sip.sonar.get(i, 5000) for i in range(len(truth["sonar_mm"]))] == truth["sonar_mm"]


@pytest.mark.parametrize("name", ["patrolbot", "peoplebot"])
def test_scans_and_the_true_pose(shared_data, name):
    capture = Capture(shared_data / "aria" / "captures", name)
    joined = map(ScanAssembler().add, capture.received(*LASER_TYPES))
    scans = [scan.tolist() for scan in joined if scan is not None]
    assert len(capture.truth("scan")) == 4
    for truth in capture.truth("scan"):
        assert scans[truth["index"]] == [millimetres for _, millimetres in truth["deg_mm"]]
    assert decode_sim_stat(capture.received(SIM_STAT_TYPE)[0]) == (1000, 1498, 0)
