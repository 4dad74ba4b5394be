import math
import struct

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from veto_common.errors import VetoError
from veto_common.geometry import Pose
from veto_robit.model import load_model
from veto_robit_aria.arcos.commands import Command, SimCommand, command
from veto_robit_aria.arcos.config import decode_config, decode_identity
from veto_robit_aria.arcos.framing import FrameReader, frame
from veto_robit_aria.arcos.sim_packets import ScanAssembler, decode_sim_stat
from veto_robit_aria.arcos.sip import SIP_TYPES, decode_sip
from veto_sim.simulation import Simulation

PATROLBOT = load_model("patrolbot")


class Client:
    def __init__(self, room, seed=0, **options):
        self.simulation = Simulation(room, seed)
        self.robot = self.simulation.add_robot("rosie", PATROLBOT, Pose(2, 1), **options)
        self.body = self.robot.body
        self.greeting = self.send(*map(command, range(3)), command(Command.OPEN, 1))
        self.send(command(Command.ENABLE, 1))

    def send(self, *frames):
        self.robot.receive(b"".join(frames), self.simulation.now)
        return FrameReader().feed(self.robot.take_output(), 0)

    def run(self, seconds):
        payloads = self.send(command(Command.PULSE))
        for _ in range(round(seconds * 10)):
            self.simulation.step(0.1)
            payloads += self.send(command(Command.PULSE))
        return payloads


@pytest.fixture
def client(room):
    return Client(room)


def test_the_handshake_and_config(client):
    assert client.greeting[:2] == [b"\0", b"\1"]
    config = decode_config(client.send(command(Command.CONFIG, 1))[0])
    assert config == client.robot.config
    assert config.identity == decode_identity(client.greeting[2])
    assert (config.identity.subtype, config.serial, config.watchdog_ms) == (
        "patrolbot-sh",
        "SIM",
        300,
    )


def test_ten_sips_a_second_until_the_link_is_closed(client):
    client.run(1)
    assert sum(payload[0] in SIP_TYPES for payload in client.run(5)) == 50
    client.send(command(Command.VEL, 300), command(Command.CLOSE, 1), command(Command.VEL, 300))
    client.simulation.step(1)
    assert (client.send(), client.body.linear) == ([], 0)


def test_the_watchdog_stops_the_robot_and_a_pulse_starts_it_again(client):
    client.send(command(Command.VEL, 300))
    client.run(1)
    client.simulation.step(0.3)
    assert client.body.linear == 0.3
    client.simulation.step(0.26)
    assert (client.body.linear, client.robot.watchdog_stops) == (0, 1)
    client.run(1)
    assert client.body.linear == 0.3


def test_the_watchdog_can_be_as_slow_as_a_real_one(room):
    client = Client(room, watchdog_ms=2000)
    client.send(command(Command.VEL, 300))
    client.simulation.step(1.9)
    assert (client.body.linear, client.robot.config.watchdog_ms) == (0.3, 2000)
    with pytest.raises(VetoError, match="watchdog_ms must be from 100"):
        Client(room, watchdog_ms=0)


def test_vel2_as_aria_sends_it(client):
    client.send(frame(bytes.fromhex("20 1B FB 04")))
    sip = decode_sip(client.run(1)[-1])
    assert (sip.left_speed, sip.right_speed) == (-100, 100)


def test_caps_ramps_and_stops(client):
    client.send(command(Command.SETV, 200), command(Command.SETA, 100), command(Command.VEL, 900))
    client.run(1)
    assert client.body.linear == pytest.approx(0.1)
    client.run(2)
    client.send(command(Command.SETA, -50), command(Command.STOP))
    client.run(1)
    assert client.body.linear == pytest.approx(0.15)
    client.send(command(Command.ESTOP))
    assert client.body.linear == 0


def test_bump_stall_keeps_the_wheels_from_pushing(client):
    client.send(command(Command.BUMPSTALL, 3), command(Command.VEL, -500))
    sip = decode_sip(client.run(6)[-1])
    assert sip.rear_bumpers
    assert not sip.left_stalled


@pytest.mark.parametrize(("numbers", "mode"), [((36, 37, 38, 35), 1), ((231, 232, 233, 230), 2)])
def test_both_sets_of_laser_commands(client, numbers, mode):
    client.send(*map(command, numbers, (-90, 90, 50, mode)))
    packets = [payload for payload in client.run(0.1) if payload[0] == 0x5F + mode]
    scan = list(map(ScanAssembler().add, packets))[-1]
    assert len(scan) == 361
    assert scan[[0, 180, 360]].tolist() == pytest.approx([1000, 5963, 4000], abs=40)


def test_setting_the_pose_leaves_odometry_and_never_enters_a_wall(client):
    def place(*pose):
        set_pose = frame(struct.pack("<Bx3i", SimCommand.SET_POSE, *pose))
        return decode_sim_stat(client.send(set_pose, command(SimCommand.STAT, 1))[0])

    assert place(4000, 3000, -90) == place(8000, 3000, 0) == (4000, 3000, -90)
    assert client.body.encoders.pose == (0, 0, 0)
    client.send(command(SimCommand.RESET))
    assert client.body.pose == pytest.approx((2, 1, 0))


def test_a_seed_fixes_every_byte(room):
    def traffic(seed):
        client = Client(room, seed)
        client.send(command(SimCommand.LASER_ENABLE, 2), command(Command.VEL, 400))
        return client.run(2)

    assert traffic(1) == traffic(1) != traffic(2)


numbers = st.sampled_from([*Command, *SimCommand])
commands = st.builds(command, numbers, st.integers(-3, 3) | st.integers(-0x7FFF, 0x7FFF))
nonsense = st.builds(
    lambda number, rest: frame(bytes([number]) + rest), numbers, st.binary(max_size=14)
)


@settings(max_examples=150)
@given(st.lists(commands | nonsense, max_size=12))
def test_no_commands_take_the_robot_beyond_its_limits(room, frames):
    client = Client(room)
    client.send(*frames)
    client.run(0.5)
    assert abs(client.body.linear) <= PATROLBOT.limits.linear_decel * 0.5 + 1e-9
    assert all(map(math.isfinite, client.body.pose))
