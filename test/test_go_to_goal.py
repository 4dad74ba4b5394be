"""Go-to-goal in the demo lab, by each of the ways that a goal can arrive."""

import asyncio
import json
import math
import subprocess
import sys

import pytest

from veto_common.geometry import Pose, wrap_angle
from veto_teleop_vr.client import LabError, connect

FAR_AWAY = (22.4, 2.4)
WITHIN_M = 0.2


@pytest.fixture(scope="module")
def lab(start_lab, office_lab):
    return start_lab(office_lab())


@pytest.fixture(scope="module")
def topics(lab):
    from veto_common.ros import topics

    return topics


@pytest.fixture(scope="module")
def send_goal(lab, wait_until):
    """Calls piper's action, and returns the goal's handle, its result and its feedback."""
    from rclpy.action import ActionClient

    from veto_msgs.action import GoTo

    client = ActionClient(lab.ros.node, GoTo, "/piper/go_to")
    wait_until(client.server_is_ready, "the action server")

    def send(**fields):
        feedback = []
        sent = client.send_goal_async(GoTo.Goal(**fields), lambda m: feedback.append(m.feedback))
        handle = wait_until(sent.result, "the goal to be accepted")
        return handle, handle.get_result_async(), feedback

    return send


def stamped(x, y, yaw=0.0, frame="map"):
    from geometry_msgs.msg import PoseStamped

    from veto_common.ros import convert

    message = PoseStamped(pose=convert.pose_message(Pose(x, y, yaw)))
    message.header.frame_id = frame
    return message


def newest_route(lab, topics, robot):
    routes = [route for route in list(lab.ros.messages(topics.ROUTES)) if route.robot == robot]
    return routes[-1] if routes else None


def test_veto_drive_goes_to_a_point_and_to_a_named_place(lab, veto):
    for goal, arguments in [((5.0, 5.2), ("--goto", 5.0, 5.2)), ((6.5, 6.0), ("--place", "Lobby"))]:
        done = veto("drive", lab.url, "rosie", *arguments, "--json")
        assert done.returncode == 0, done.stderr
        end = json.loads(done.stdout)["end"]
        assert math.dist((end["x"], end["y"]), goal) < WITHIN_M
        assert math.dist(lab.true_pose("rosie")[:2], goal) < WITHIN_M


@pytest.mark.parametrize(
    ("goal", "reason"),
    [((23.3, 13.2), "inside keep-out zone 'Test rig'"), ((900, 0), "off the map")],
)
def test_an_unreachable_goal_says_why(lab, veto, goal, reason):
    done = veto("drive", lab.url, "rosie", "--goto", *goal)
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert reason in done.stderr


def test_rviz_sends_a_pose_and_sees_the_plan(lab, topics, wait_until):
    plans = lab.ros.messages(topics.PLAN.of("piper"))
    topic = topics.GOAL_POSE.of("piper")
    publisher = lab.ros.node.create_publisher(topic.type, topic.name, topic.qos)
    wait_until(lambda: publisher.get_subscription_count() and plans, "piper to listen")
    goal = Pose(5.0, 7.4, 1.0)
    publisher.publish(stamped(*goal))
    plan = wait_until(lambda: next((plan for plan in list(plans) if plan.poses), None), "a plan")
    points = [(pose.pose.position.x, pose.pose.position.y) for pose in plan.poses]
    assert plan.header.frame_id == "map"
    assert math.dist(points[-1], goal[:2]) < 0.01
    assert max(map(math.dist, points, points[1:])) < 0.5
    wait_until(lambda: getattr(newest_route(lab, topics, "piper"), "phase", "") == "arrived", "it")
    pose = lab.true_pose("piper")
    assert pose.distance_to(goal) < WITHIN_M
    assert abs(wrap_angle(pose.yaw - goal.yaw)) < 0.2
    wait_until(lambda: not plans[-1].poses, "the plan to be cleared")


def test_the_action_succeeds_and_aborts_with_a_reason(lab, send_goal, wait_until):
    _, result, feedback = send_goal(pose=stamped(5.6, 8.4), any_heading=True)
    ended = wait_until(result.result, "the action to end")
    assert (ended.status, ended.result.arrived) == (4, True), ended.result.reason
    assert math.dist(lab.true_pose("piper")[:2], (5.6, 8.4)) < WITHIN_M
    assert feedback[-1].distance < feedback[0].distance
    for fields, reason in [
        ({"place": "Loby"}, "did you mean 'Lobby'"),
        ({"pose": stamped(1, 1, frame="piper/odom")}, "frame 'map'"),
        ({"pose": stamped(900, 0)}, "off the map"),
    ]:
        ended = wait_until(send_goal(**fields)[1].result, "the action to end")
        assert (ended.status, ended.result.arrived) == (6, False)
        assert reason in ended.result.reason


def test_the_action_can_be_cancelled(lab, send_goal, wait_until):
    handle, result, _ = send_goal(place="Workshop")
    wait_until(lambda: lab.odometry("piper").linear > 0.1, "piper to set off")
    handle.cancel_goal_async()
    ended = wait_until(result.result, "the action to end")
    assert (ended.status, ended.result.arrived) == (5, False)
    wait_until(lambda: lab.odometry("piper")[1:] == (0, 0), "piper to stop")


def test_manual_input_takes_over(lab, send_goal, wait_until):
    _, result, _ = send_goal(place="Workshop")
    wait_until(lambda: lab.odometry("piper").linear > 0.1, "piper to set off")

    async def take_over():
        async with connect(lab.url) as operator:
            await operator.take("piper")
            driving = asyncio.create_task(operator.drive("piper", 0.0, 0.3, 60))
            states = operator.states
            await operator.until(result.done, "the goal to end", 60)
            await operator.until(
                lambda: states["piper"].linear == 0 and states["piper"].angular > 0.2, "a turn", 60
            )
            driving.cancel()
            await asyncio.gather(driving, return_exceptions=True)

    asyncio.run(take_over())
    assert result.result().result.reason == "An operator took over."


def test_an_operator_cancels_their_goal(lab):
    async def scenario():
        async with connect(lab.url) as operator:
            await operator.take("rosie")
            going = asyncio.create_task(operator.go_to("rosie", *FAR_AWAY))
            routes = operator.routes
            await operator.until(
                lambda: "rosie" in routes and routes["rosie"].phase == "driving", "a route", 60
            )
            await operator.cancel_goal("rosie")
            with pytest.raises(LabError, match="Cancelled by the operator"):
                await going
            await operator.release("rosie")

    asyncio.run(scenario())


def test_a_goal_ends_when_its_operator_disappears(lab, topics, wait_until):
    arguments = ["drive", lab.url, "rosie", "--goto", *map(str, FAR_AWAY)]
    with subprocess.Popen([sys.executable, "-P", "-m", "veto_bringup", *arguments]) as operator:
        try:
            wait_until(lambda: newest_route(lab, topics, "rosie").phase == "driving", "a route")
            wait_until(lambda: lab.odometry("rosie").linear > 0.1, "rosie to set off")
        finally:
            operator.kill()
    wait_until(lambda: newest_route(lab, topics, "rosie").phase == "cancelled", "the goal to end")
    assert "The operator who sent the robot" in newest_route(lab, topics, "rosie").detail
    wait_until(lambda: lab.odometry("rosie")[1:] == (0, 0), "rosie to stop")
