import signal
import socket
import subprocess
import sys
import time

import pytest

from veto_common.health import Level
from veto_robit.driver import DriverSetup, Motion, Odometry
from veto_robit.model import load_model
from veto_robit_aria.driver import AriaDriver
from veto_sim.state_file import read_poses

MAP = "2D-Map\nLINES\n0 0 20000 0\n20000 0 20000 5000\n20000 5000 0 5000\n0 5000 0 0\n"


@pytest.fixture
def port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@pytest.fixture
def start(tmp_path, ros_domain, port):
    (tmp_path / "hall.map").write_text(MAP)
    processes = []

    def start(**changes):
        parameters = {
            "map": tmp_path / "hall.map",
            "robots": ["rosie"],
            "models": ["patrolbot"],
            "starts": [1.0, 2.5, 0.0],
            "ports": [port],
            "state_file": tmp_path / "state.json",
        }
        arguments = [sys.executable, "-P", "-m", "veto_sim.node", "--ros-args"]
        for name, value in (parameters | changes).items():
            arguments += ["-p", f"{name}:={value}"]
        processes.append(subprocess.Popen(arguments, stderr=subprocess.PIPE, text=True))
        return processes[-1]

    yield start
    for process in processes:
        process.kill()
        process.communicate()


@pytest.fixture
def truth(ros_domain):
    """Returns the x of the newest true poses."""
    import rclpy

    from veto_common.ros import topics

    context = rclpy.Context()
    context.init()
    node = rclpy.create_node("watcher", context=context)
    executor = rclpy.executors.SingleThreadedExecutor(context=context)
    executor.add_node(node)
    topic, heard = topics.GROUND_TRUTH.of("rosie"), []
    node.create_subscription(topic.type, topic.name, heard.append, topic.reader_qos)

    def newest():
        heard.clear()
        executor.spin_once(timeout_sec=0)
        return [message.pose.position.x for message in heard if message.header.frame_id == "map"]

    yield newest
    executor.shutdown()
    node.destroy_node()
    context.shutdown()


def test_a_robot_is_driven_and_stands_there_after_a_restart(
    start, port, tmp_path, truth, wait_until
):
    driver = AriaDriver(
        DriverSetup("rosie", load_model("patrolbot"), {"port": f"127.0.0.1:{port}"})
    )

    def drive(speed):
        readings = driver.poll(time.monotonic())
        driver.move(Motion(speed, 0, driver.model.limits))
        return [each.pose.x for each in readings if isinstance(each, Odometry)]

    first = start()
    wait_until(lambda: any(x > 0.3 for x in drive(0.5)), "the robot to move")
    with socket.create_connection(("127.0.0.1", port), timeout=60) as second_client:
        assert second_client.recv(1) == b""
    first.send_signal(signal.SIGINT)
    assert first.wait() == 0
    kept = read_poses(tmp_path / "state.json", "hall")["rosie"]
    assert kept.x > 1.25
    wait_until(lambda: not drive(0) and driver.health().level == Level.ERROR, "the loss")

    start()
    assert wait_until(lambda: drive(0), "the new connection")[0] > 0.3
    wait_until(lambda: truth() == pytest.approx([kept.x], abs=1e-6), "the kept pose")
    driver.close()


@pytest.mark.parametrize(
    ("changes", "error"),
    [
        ({"starts": [1.0, 2.5]}, "parameter starts must be a list of 3 numbers"),
        ({"starts": [0.1, 2.5, 0.0]}, "rosie cannot start there"),
        ({}, "address already in use"),
    ],
)
def test_a_bad_start_gives_one_clear_error(start, port, changes, error):
    with socket.create_server(("127.0.0.1", port)):
        process = start(**changes)
        (line,) = process.stderr.read().splitlines()
    assert process.wait() == 2
    assert error in line
