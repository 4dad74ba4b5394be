"""Whatever dies or freezes while a robot is driven, the robot stops, and stays stopped."""

import asyncio
import contextlib
import os
import signal
import subprocess
import sys

import pytest

from veto_teleop_vr.client import connect

# It holds the deadman through anything, and takes the lease back as soon as it can: only the gate
# can keep its robot still.
STUBBORN_CLIENT = """
import asyncio, contextlib, sys
from veto_teleop_vr import protocol
from veto_teleop_vr.client import LabError, connect

async def main():
    pressed_at = None
    while True:
        with contextlib.suppress(LabError):
            async with connect(sys.argv[1]) as lab:
                while True:
                    if lab.robots and lab.robots["rosie"].driver_id != lab.operator_id:
                        await lab.take("rosie")
                    state = await lab.next_state("rosie")
                    pressed_at = pressed_at or state.beacon
                    await lab.send(protocol.Drive("rosie", 0, 0.5, True, pressed_at, state.beacon))
        await asyncio.sleep(0.1)

asyncio.run(main())
"""
STILL_FOR = 8
"""Messages of the simulator's truth."""


@pytest.fixture(scope="module")
def lab(start_lab, office_lab):
    lines = office_lab("command_timeout: 1, max_command_age: 3, sensor_timeout: 3").splitlines()
    return start_lab("\n".join(line for line in lines if "piper" not in line))


@pytest.fixture
def yaws(lab):
    """The newest true headings. The robot turns on the spot, so no obstacle ever stops it."""
    from veto_common.ros import convert, topics

    truth = lab.ros.messages(topics.GROUND_TRUTH.of("rosie"))
    return lambda: {convert.pose_from(message.pose).yaw for message in truth[-STILL_FOR:]}


@pytest.fixture
def client(lab, yaws, wait_until):
    process = subprocess.Popen([sys.executable, "-P", "-c", STUBBORN_CLIENT, lab.url])
    try:
        wait_until(lambda: len(yaws()) == STILL_FOR, "the robot to turn")
        yield process
    finally:
        process.kill()
        process.wait()
        wait_until(lambda: len(yaws()) == 1, "the robot to stop")


def wait_for_refusal(lab):
    """Until the stubborn client's commands reach the gate again, and are turned away."""

    async def watch():
        while True:
            with contextlib.suppress(Exception):
                async with connect(lab.url) as observer:
                    for _ in range(STILL_FOR * 2):
                        await observer.until(
                            lambda: (
                                (state := observer.live_state("rosie"))
                                and state.hold == "press_again"
                            ),
                            "a refusal",
                        )
                        await observer.next_state("rosie")
                    return
            await asyncio.sleep(0.1)

    asyncio.run(asyncio.wait_for(watch(), 90))


@pytest.mark.parametrize("fault", [signal.SIGKILL, signal.SIGSTOP], ids=["killed", "frozen"])
@pytest.mark.parametrize("victim", ["client", "viewer", "relay", "rosie"])
def test_the_robot_stops_and_stays_stopped(lab, client, yaws, wait_until, victim, fault):
    pid = client.pid if victim == "client" else lab.children()[victim]
    os.kill(pid, fault)
    try:
        resting = wait_until(lambda: len(found := yaws()) == 1 and found, "the robot to stop")
    finally:
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, signal.SIGCONT)
    if (victim, fault) != ("client", signal.SIGKILL):
        wait_for_refusal(lab)
    assert yaws() == resting
