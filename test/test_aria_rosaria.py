"""RosAria's names, used from another node on a running lab."""

import math
import subprocess
import sys

import pytest

PREFIX = "/RosAria"
HALL = "2D-Map\nLINES\n0 0 20000 0\n20000 0 20000 4000\n20000 4000 0 4000\n0 4000 0 0\n"


@pytest.fixture(scope="module")
def lab(start_lab, tmp_path_factory):
    hall = tmp_path_factory.mktemp("hall") / "hall.map"
    hall.write_text(HALL)
    return start_lab(f"""version: 1
world: {{map: {hall}}}
robots:
  rosie: {{model: patrolbot, driver: aria, port: sim, start: [2, 1.5, 0], rosaria: {PREFIX}}}
viewer: {{port: 0}}
safety: {{command_timeout: 2, sensor_timeout: 5}}
""")


@pytest.fixture(scope="module")
def call(lab, wait_until):
    clients = {}

    def call(kind, name, **fields):
        if name not in clients:
            clients[name] = lab.ros.node.create_client(kind, name)
        wait_until(clients[name].service_is_ready, name)
        reply = clients[name].call_async(kind.Request(**fields))
        wait_until(reply.done, f"the reply of {name}")
        return reply.result()

    return call


@pytest.fixture
def set_parameter(call):
    from rcl_interfaces.srv import SetParameters
    from rclpy.parameter import Parameter

    def set_parameter(name, value):
        message = Parameter(name, value=value).to_parameter_msg()
        return call(SetParameters, "/rosie/robit/set_parameters", parameters=[message]).results[0]

    return set_parameter


@pytest.fixture
def start_unplugged(lab, tmp_path):
    """Starts a second robot's node, whose serial port does not exist."""
    started = []

    def start(*parameters):
        code = "from veto_robit.node import main; raise SystemExit(main())"
        command = [sys.executable, "-P", "-c", code, "--ros-args", "-r", "__ns:=/piper"]
        for parameter in (f"port:={tmp_path}/ttyUSB0", "rosaria:='true'", *parameters):
            command += ["-p", parameter]
        started.append(
            subprocess.Popen(command, env=lab.environment, stderr=subprocess.PIPE, text=True)
        )
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.communicate()


def newest(lab, name, kind, latched=False):
    from veto_common.ros import topics

    qos = topics.latched(1) if latched else topics.reliable(5)
    return lab.newest(topics.Topic(f"{PREFIX}/{name}", kind, qos))


def diagnostics(lab):
    from veto_common.ros import topics

    statuses = [each for report in lab.ros.messages(topics.DIAGNOSTICS) for each in report.status]
    ours = [status for status in statuses if status.name == "/rosie/robit"]
    return {pair.key: pair.value for pair in ours[-1].values} if ours else {}


def test_the_sensors_are_on_rosarias_topics(lab):
    from sensor_msgs.msg import LaserScan, PointCloud, PointCloud2
    from std_msgs.msg import Float32, Float64, Int8

    assert 11 < newest(lab, "battery_voltage", Float64).data < 30
    assert 0.9 < newest(lab, "battery_state_of_charge", Float32).data <= 1
    assert newest(lab, "battery_recharge_state", Int8, latched=True).data == 0
    assert newest(lab, "sonar_pointcloud2", PointCloud2).width > 4
    assert len(newest(lab, "sim_lms2xx_1_laserscan", LaserScan).ranges) == 181
    for name in ("sonar", "sim_lms2xx_1_pointcloud"):
        sideways = [point.y for point in newest(lab, name, PointCloud).points]
        assert (min(sideways), max(sideways)) == pytest.approx((-1.5, 2.5), abs=0.3)


def test_cmd_vel_drives_through_the_gate(lab, call, wait_until):
    from geometry_msgs.msg import Twist, Vector3
    from nav_msgs.msg import Odometry
    from std_srvs.srv import Trigger

    cmd_vel = lab.ros.node.create_publisher(Twist, f"{PREFIX}/cmd_vel", 1)

    def speed():
        cmd_vel.publish(Twist(linear=Vector3(x=0.1)))
        return newest(lab, "pose", Odometry).twist.twist.linear.x

    wait_until(lambda: speed() > 0.05, "the robot to move")
    call(Trigger, "/rosie/stop")
    wait_until(lambda: speed() == 0, "the stop to win")
    wait_until(lambda: "cmd_vel expired: repeat it within 2 s" in lab.log, "the timeout's report")
    assert call(Trigger, "/rosie/reset_stop").success


def test_the_motors_can_be_disabled_and_enabled(lab, call, wait_until):
    from std_msgs.msg import Bool
    from std_srvs.srv import Empty, Trigger

    def are_on():
        return newest(lab, "motors_state", Bool, latched=True).data

    wait_until(are_on, "the motors")
    call(Empty, f"{PREFIX}/disable_motors")
    wait_until(lambda: not are_on(), "the motors to go off")
    call(Empty, f"{PREFIX}/enable_motors")
    wait_until(are_on, "the motors to come on")
    assert call(Trigger, "/rosie/enable_motors").success


def test_enabling_the_motors_fails_with_the_reason(start_unplugged, call, wait_until):
    from std_srvs.srv import Empty, Trigger

    start_unplugged()
    call(Empty, "/piper/RosAria/enable_motors")
    wait_until(lambda: "no such device" in call(Trigger, "/piper/enable_motors").message, "why")
    assert not call(Trigger, "/piper/enable_motors").success


def test_weak_brakes_are_refused_at_start_up(start_unplugged):
    node = start_unplugged("trans_decel:=0.1")
    assert node.wait(60) == 2
    assert "veto: parameter trans_decel cannot be 0.1: the safety gate" in node.stderr.read()


def test_calibration_is_read_back_and_shown(lab, set_parameter, wait_until):
    assert set_parameter("DriftFactor", -25).successful
    wait_until(lambda: diagnostics(lab).get("DriftFactor") == "-25", "the value in force")


@pytest.mark.parametrize(
    ("name", "value", "reason"),
    [
        ("trans_decel", 2, ""),
        ("trans_decel", 0.0, ""),
        ("trans_decel", 0.3, "counts on braking at 1.2 or harder"),
        ("rot_decel", math.nan, "counts on braking"),
        ("trans_accel", "fast", "must be a number"),
        ("lat_accel", 1.0, "cannot move sideways"),
        ("TicksMM", 1.5, "whole number"),
        ("cmd_vel_timeout", 9.0, "read-only"),
    ],
)
def test_a_parameter_is_checked(set_parameter, name, value, reason):
    result = set_parameter(name, value)
    assert (result.successful, reason in result.reason) == (not reason, True)
