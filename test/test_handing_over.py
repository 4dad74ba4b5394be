"""Robots change hands in a running lab."""

import asyncio
import contextlib
import re
import subprocess
import sys

import pytest

from veto_teleop_vr import protocol, together
from veto_teleop_vr.client import LabError, connect
from veto_teleop_vr.dialling import pair

VIEWER = "from veto_teleop_vr.node import main; main()"


@pytest.fixture(scope="module")
def lab(start_lab, office_lab):
    return start_lab(office_lab())


@contextlib.asynccontextmanager
async def guest(lab, name, role):
    async with connect(lab.url) as admin:
        url = await pair(lab.url, (await admin.invite(role)).code)
    async with connect(url, name) as client:
        yield client


async def take_when_free(client, robot):
    await client.until(
        lambda: client.robots and not client.robots[robot].driver_id, "it to be free"
    )
    await client.take(robot)


async def hold_on(client, robot, angular):
    """One press that is never let go, whatever becomes of the lease."""
    pressed_at = (await client.next_state(robot)).beacon
    while True:
        beacon = client.states[robot].beacon
        await client.send(protocol.Drive(robot, 0.0, angular, True, pressed_at, beacon))
        await asyncio.sleep(0.05)


def test_a_robot_that_changes_hands_stops_until_the_new_driver_presses_afresh(lab):
    async def scenario():
        async with guest(lab, "Ada", "operator") as ada, guest(lab, "Bo", "operator") as bo:
            await take_when_free(ada, "piper")
            presses = [
                asyncio.create_task(hold_on(ada, "piper", 0.4)),
                asyncio.create_task(hold_on(bo, "piper", -0.4)),
            ]
            await bo.until(
                lambda: bo.states.get("piper") and bo.states["piper"].angular > 0.2, "a turn"
            )
            asking = asyncio.create_task(together.ask_for(bo, "piper"))
            asker = await together.next_asker(ada, "piper", 30)
            assert asker == protocol.Asker(bo.operator_id, "Bo")
            assert (await bo.next_state("piper")).throttle >= 0
            await together.hand_over(ada, "piper", asker.operator_id)
            await asking
            await bo.until(lambda: bo.states["piper"].hold == "press_again", "the refusal")
            await bo.until(lambda: abs(bo.states["piper"].angular) < 0.01, "a standstill")
            for _ in range(10):
                state = await bo.next_state("piper")
                assert (state.source, round(state.angular, 1)) == ("", 0)
            presses[1].cancel()
            driving = asyncio.create_task(bo.drive("piper", 0, -0.4, 60))
            await bo.until(lambda: bo.states["piper"].angular < -0.2, "a turn the other way")
            for task in (presses[0], driving):
                task.cancel()

    asyncio.run(scenario())


def test_roles_hold_and_seizing_cancels_even_a_goal_from_ros(lab, wait_until):
    from veto_common.ros import convert, topics

    topic = topics.GOAL_POSE.of("rosie")
    goals = lab.ros.node.create_publisher(topic.type, topic.name, topic.qos)
    wait_until(goals.get_subscription_count, "rosie to listen")
    goal = topic.type()

    async def scenario():
        async with (
            guest(lab, "Ada", "operator") as ada,
            guest(lab, "Bo", "operator") as bo,
            guest(lab, "Oz", "observer") as oz,
            connect(lab.url, "Cy") as admin,
        ):
            await take_when_free(ada, "rosie")
            for client, attempt, reason in (
                (oz, lambda c: together.ask_for(c, "rosie"), "Only an operator"),
                (oz, lambda c: together.decline(c, "rosie", bo.operator_id), "Only an operator"),
                (bo, lambda c: together.seize(c, "rosie"), "Only an admin"),
                (bo, lambda c: together.hand_over(c, "rosie", bo.operator_id), "Take control"),
                (ada, lambda c: together.hand_over(c, "rosie", oz.operator_id), "still yours"),
            ):
                with pytest.raises(LabError, match=reason):
                    await attempt(client)
            asking = asyncio.create_task(together.ask_for(bo, "rosie"))
            await together.decline(
                ada, "rosie", (await together.next_asker(ada, "rosie", 30)).operator_id
            )
            with pytest.raises(LabError, match="Ada keeps rosie"):
                await asking

            start = lab.true_pose("rosie")
            places = [place for place in ada.world.places if place.kind == "goal"]
            far = max(places, key=lambda place: abs(place.x - start.x) + abs(place.y - start.y))
            goal.pose = convert.pose_message(start._replace(x=far.x, y=far.y))
            goals.publish(goal)
            await admin.until(
                lambda: admin.states["rosie"].source == "navigator", "rosie to set off", 60
            )
            await together.seize(admin, "rosie")
            await ada.until(lambda: ada.routes["rosie"].phase == "cancelled", "the goal to end")
            await ada.until(lambda: ada.robots["rosie"].seized, "the news")
            assert ada.robots["rosie"].driver_name == "Cy"
            await ada.until(lambda: not ada.states["rosie"].source, "rosie to stand")

    asyncio.run(scenario())


@pytest.fixture
def second_viewer(lab, tmp_path, wait_until):
    log = tmp_path / "log"
    command = [sys.executable, "-P", "-c", VIEWER, "--ros-args", "-r", "__node:=second"]
    with log.open("w") as output:
        process = subprocess.Popen(
            [*command, "-p", "port:=0"], env=lab.environment, stdout=output, stderr=output
        )
    try:
        yield wait_until(lambda: re.search(r"Open (\S+)\s", log.read_text()), "its URL")[1]
    finally:
        process.terminate()
        process.wait(60)


def test_people_of_two_viewer_nodes_meet_and_an_asker_follows_a_driver_who_leaves(
    lab, second_viewer
):
    posture = protocol.Posture(True, 1.0, protocol.Stance(1500, -2250, 1700, 0, 0, 0, 10_000))

    async def keep_appearing(client):
        while True:
            await client.send(protocol.Appear(posture))
            await asyncio.sleep(0.2)

    async def scenario():
        async with connect(second_viewer, "Bo") as bo:
            async with connect(lab.url, "Ada") as ada:
                await take_when_free(ada, "piper")
                appearing = asyncio.create_task(keep_appearing(ada))
                seen = protocol.Appearance(ada.operator_id, posture)
                await bo.until(lambda: bo.newest(protocol.Appearance) == seen, "Ada", 60)
                (person,) = [person for person in together.people(bo) if person.name == "Ada"]
                assert (person.device, person.role, person.is_local) == ("headset", "admin", False)
                await bo.until(lambda: bo.live_state("piper"), "the relay", 60)
                asking = asyncio.create_task(together.ask_for(bo, "piper"))
                await together.next_asker(ada, "piper", 30)
                assert ada.newest(protocol.Appearance) is None
                appearing.cancel()
            await asking
            await bo.until(lambda: bo.robots["piper"].driver_name == "Bo", "the lease")
            await bo.until(lambda: person not in together.people(bo), "Ada to go")

    asyncio.run(scenario())
