import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from shapely import Polygon, box

from veto_common.geometry import Pose
from veto_mapping.maps.building import OCCUPIED, BuildingMap, Grid
from veto_robit.model import load_model
from veto_sim.body import Body
from veto_sim.noise import EXACT
from veto_sim.world import BlockedError, World

PATROLBOT, PEOPLEBOT = load_model("patrolbot"), load_model("peoplebot")
CRATE = Pose(3, 2, 0.5).apply(np.array([(-0.3, -0.2), (0.3, -0.2), (0.3, 0.2), (-0.3, 0.2)]))
AHEAD = np.zeros(1)


def exact(world, *pose, model=PATROLBOT):
    return Body(world, model, Pose(*pose), noise=EXACT)


def drive(body, linear, angular, seconds):
    body.drive(linear, angular)
    for _ in range(round(seconds * 50)):
        body.step(0.02)


def core(body):
    shape = body.model.footprint
    radius, half = shape.corner_radius, shape.width / 2 - shape.corner_radius
    outline = box(radius - shape.rear, -half, shape.front - radius, half)
    return Polygon(body.pose.apply(np.array(outline.exterior.coords)))


def test_speed_keeps_to_the_models_limits(room):
    body = exact(World(room), 1, 2.5)
    drive(body, 9, 0, 1)
    assert (body.linear, body.pose.x) == pytest.approx((0.7, 1.35))
    drive(body, 9, 0, 1)
    braking_from = body.pose.x
    assert body.linear == 1
    drive(body, 0, 0, 1)
    assert body.pose.x - braking_from == pytest.approx(1 / (2 * 1.2))


def test_a_wall_stalls_the_robot_once_and_it_can_back_away(room):
    body = exact(World(room), 7, 2.5, model=PEOPLEBOT)
    drive(body, 0.5, 0, 5)
    assert body.pose.x == pytest.approx(8 - PEOPLEBOT.footprint.front, abs=0.001)
    assert (body.contacts, body.stalled, body.sensors.bumpers().front[2]) == (1, True, True)
    assert not any(body.sensors.bumpers().rear)
    drive(body, -0.3, 0, 1)
    assert body.pose.x < 7.6
    assert not body.stalled
    assert not any(body.sensors.bumpers().front)
    drive(body, 0.5, 0, 3)
    assert body.contacts == 2


@pytest.mark.parametrize(
    ("yaw", "speed", "end"), [(-0.8, 0.3, "front"), (0.8 - math.pi, -0.3, "rear")]
)
def test_a_wall_to_the_left_presses_a_left_bumper(room, yaw, speed, end):
    body = exact(World(room), 7.4, 2.5, yaw)
    drive(body, speed, 0, 3)
    pressed = getattr(body.sensors.bumpers(), end)
    assert any(pressed[:3])
    assert not any(pressed[3:])


def test_one_long_step_does_not_pass_a_thin_wall(room):
    body = exact(World(room), 1, 2.5)
    body.drive(1, 0)
    body.step(100)
    assert body.pose.x == pytest.approx(8 - 0.27, abs=0.001)


def test_robots_see_and_stop_each_other(room):
    world = World(room)
    mover, other = exact(world, 1, 2.5), exact(world, 3, 2.5, model=PEOPLEBOT)
    assert mover.sensors.laser(AHEAD) == pytest.approx([2 - 0.037 - 0.29])
    drive(mover, 1, 0, 4)
    assert mover.pose.x == pytest.approx(3 - 0.29 - 0.27, abs=0.001)
    assert other.pose == pytest.approx((3, 2.5, 0))
    assert any(other.sensors.bumpers().rear)
    low, high = other.sensors.sonar()[[11, 27]]
    assert (low, high > 2) == (0.1, True), "the upper ring looks over a PatrolBot"


@settings(max_examples=25)
@given(st.lists(st.tuples(st.floats(-1, 1), st.floats(-1.5, 1.5)), min_size=4, max_size=8))
def test_a_robot_stops_at_obstacles_and_only_there(room, speeds):
    body = exact(World(replace(room, unmapped=(CRATE,))), 2, 1, 0.7, model=PEOPLEBOT)
    for speed in [(0.7, 0), *speeds]:
        for _ in range(4):
            drive(body, *speed, 0.6)
            gap = min(
                core(body).distance(each) for each in (Polygon(CRATE), box(0, 0, 8, 5).exterior)
            )
            gap -= PEOPLEBOT.footprint.corner_radius
            assert gap > -1e-9
            assert gap < 0.011 or not body.stalled
    assert body.contacts > 0


def test_a_blocked_place_is_refused_and_leaves_no_trace(room):
    world = World(replace(room, unmapped=(CRATE,)))
    for pose in ((0.1, 2), (3, 2), (math.nan, 1)):
        with pytest.raises(BlockedError):
            exact(world, *pose)
    assert len(world.boxes) == 1


def test_a_turned_map_is_the_same_room(room):
    turn = Pose(-30, 12, 2.0)
    grid = replace(room.grid, origin=turn.compose(room.grid.origin))
    plain = exact(World(replace(room, unmapped=(CRATE,))), 1, 1, 0.3)
    turned = exact(
        World(BuildingMap("t", grid, unmapped=(turn.apply(CRATE),))), *turn.compose(plain.pose)
    )
    angles = np.linspace(-3, 3, 50)
    assert turned.sensors.laser(angles) == pytest.approx(plain.sensors.laser(angles))


def test_rays_stop_at_a_diagonal_wall_even_from_outside_the_grid():
    cells = (np.eye(100)[::-1] * OCCUPIED).astype(np.int8)
    body = exact(World(BuildingMap("wall", Grid(cells, 0.05, Pose()))), -1, -1, math.pi / 4)
    assert body.sensors.laser(np.linspace(-0.3, 0.3, 201)).max() < 5.3
    assert body.sensors.laser(AHEAD + math.pi) == [math.inf]


def test_sonar_hears_the_nearest_thing_in_its_cone(room):
    ranges = exact(World(room), 7, 2.5).sensors.sonar()
    assert ranges[[0, 3]] == pytest.approx([2.5 - 0.229, 1 - 0.263])
    assert ranges[11] == math.inf


def test_odometry_drifts_a_little_and_the_battery_drains(room):
    body = Body(World(room), PATROLBOT, Pose(4, 1), seed=1)
    drive(body, 0.6, 0.4, 60)
    assert 0.01 < Pose(4, 1).compose(body.encoders.pose).distance_to(body.pose) < 1.5
    assert 0.99 < body.battery.charge < 1
