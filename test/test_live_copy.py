"""In a lab that maps as it goes, rules match people, and pictures and corrections are kept."""

import asyncio

import pytest

pytest.importorskip("rclpy")

from veto_bringup.demos import DEMO_MAP
from veto_common.ros import topics
from veto_msgs import msg
from veto_teleop_vr.client import connect
from veto_teleop_vr.scene_client import SceneClient, adding

LAB = f"""version: 1
world: {{map: live, simulate: {DEMO_MAP}, save: new.yaml}}
robots:
  rosie: {{model: patrolbot, driver: aria, port: sim, start: [5.5, 5.0, 0.0]}}
reconstruction: {{cameras: {{rosie: colour}}}}
rules: {{files: [people.clp]}}
viewer: {{port: 0}}
safety: {{command_timeout: 2, max_command_age: 5, full_speed_delay: 5, sensor_timeout: 5}}
"""
RULE = """(defrule greet (object (is-a SEEN-PERSON) (x ?x) (speed ?speed&:(> ?speed 0.5)))
  => (printout t "someone walks at x " (round ?x) crlf))"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("live")


@pytest.fixture(scope="module")
def lab(start_lab, folder):
    (folder / "lab.yaml").write_text(LAB)
    (folder / "people.clp").write_text(RULE)
    return start_lab(["up", folder / "lab.yaml"])


def test_a_rule_matches_a_person(lab, wait_until):
    topic = topics.TRACKS
    tracks = lab.ros.node.create_publisher(topic.type, topic.name, topic.qos)
    walker = msg.Tracks(robot="rosie/camera", rows=[3.0, 9.0, 1.0, 0.0, 0.25], ids=[1], people=[1])
    wait_until(lambda: tracks.publish(walker) or "someone walks at x 3" in lab.log, "the rule")


def test_photos_are_kept_beside_the_new_map_and_a_drawn_wall_reaches_the_world(
    lab, folder, wait_until
):
    wait_until(lambda: list(folder.glob("new.yaml*.seen/photos/*.photo")), "a photo", 120)

    async def draw():
        async with connect(lab.url) as client:
            await SceneClient(client).edit(adding("wall", "", points=[(7, 4), (7, 6)]))
            await client.until(lambda: any(z.kind == "wall" for z in client.world.zones), "it", 60)

    asyncio.run(draw())
