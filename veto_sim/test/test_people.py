"""Scripted people: how they walk, what sees them, and how touches are counted."""

import math
from dataclasses import replace

import numpy as np
import pytest

from veto_common.errors import VetoError
from veto_common.geometry import Pose
from veto_mapping.maps.building import OCCUPIED, UNKNOWN, BuildingMap, Grid
from veto_robit.model import load_model
from veto_sim import tables
from veto_sim.cameras.moment import HEIGHT, WIDTH, Moment, Stance
from veto_sim.cameras.renderer import Renderer
from veto_sim.noise import EXACT
from veto_sim.people.crowd import TouchCounter
from veto_sim.people.person import RADIUS_M
from veto_sim.simulation import Simulation
from veto_sim.world import HIP_M, LEG_RADIUS_M

MODEL = load_model("patrolbot")
ORIGIN = Pose(-0.05, -0.05)
DOOR = Pose(8.0, 3.0)
STEP_S = 0.1


def two_rooms(origin=ORIGIN):
    """16 m by 6 m, with a wall across the middle and a door 1 m wide in that."""
    cells = np.full((122, 322), OCCUPIED, np.int8)
    cells[1:-1, 1:-1] = 0
    cells[:51, 160:162] = cells[71:, 160:162] = OCCUPIED
    return BuildingMap("two rooms", Grid(cells, 0.05, origin))


def with_robot(building, pose, seed=0):
    simulation = Simulation(building, seed, EXACT)
    return simulation, simulation.add_robot("rosie", MODEL, pose).body


def walks(simulation, seconds):
    """x and y, by step and person."""
    places = []
    for _ in range(round(seconds / STEP_S)):
        simulation.step(STEP_S)
        places.append([pose[:2] for pose in simulation.crowd.poses])
    return np.array(places)


def longest_stretch_s(flags):
    edges = np.flatnonzero(np.concatenate(([True], ~flags, [True])))
    return (np.diff(edges).max() - 1) * STEP_S


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("origin", [ORIGIN, Pose(100, -40, 2.0)])
def test_they_walk_everywhere_at_ordinary_speeds_and_round_a_robot(seed, origin):
    simulation, body = with_robot(two_rooms(origin), origin.compose(Pose(5, 3)), seed)
    simulation.add_people(3)
    places = walks(simulation, 90)
    speeds = np.linalg.norm(np.diff(places, axis=0), axis=2) / STEP_S
    assert speeds.max() <= 1.5
    assert (np.median(speeds, axis=0) >= 0.95).all()
    along = origin.inverse().apply(places.reshape(-1, 2))[:, 0].reshape(-1, 3)
    assert (along.min(axis=0) < 7).all()
    assert (along.max(axis=0) > 9).all()
    to_robot = np.linalg.norm(places - body.pose[:2], axis=2)
    assert to_robot[0].min() > 2.9
    assert MODEL.footprint.width / 2 + RADIUS_M + 0.1 < to_robot.min() < 2
    assert max(longest_stretch_s(near) for near in (to_robot < 1.2).T) < 5


@pytest.mark.parametrize("seed", range(3))
def test_they_do_not_crowd_a_robot_that_fills_the_door(seed):
    simulation, _ = with_robot(two_rooms(), DOOR, seed)
    simulation.add_people(2)
    places = walks(simulation, 90)
    assert (np.sign(places[..., 0] - DOOR.x) == np.sign(places[0, :, 0] - DOOR.x)).all()
    is_near = np.linalg.norm(places - DOOR[:2], axis=2) < 1.3
    assert 0 < max(longest_stretch_s(near) for near in is_near.T) < 5


def test_they_walk_round_a_table_that_is_on_no_map():
    simulation, _ = with_robot(two_rooms(), Pose(1, 1))
    tables.set_up(simulation.world, tables.blocks_of([10.0, 2.0, 12.0, 4.0]))
    simulation.add_people(3)
    x, y = walks(simulation, 60).reshape(-1, 2).T
    assert x.max() > 13
    assert not ((abs(x - 11) < 1.1) & (abs(y - 3) < 1.1)).any()


def test_the_seed_settles_every_step():
    def run(seed):
        simulation, _ = with_robot(two_rooms(), Pose(5, 3), seed)
        simulation.add_people(3)
        return walks(simulation, 10).tolist()

    assert run(1) == run(1) != run(2)


@pytest.mark.parametrize(("cells", "value"), [(40, 0), (200, UNKNOWN)])
def test_a_map_without_room_has_nobody(cells, value):
    building = BuildingMap("closet", Grid(np.full((cells, cells), value, np.int8), 0.05, Pose()))
    simulation, _ = with_robot(building, Pose(1, 1))
    assert simulation.add_people(3).people == []
    simulation.step(0.5)
    with pytest.raises(VetoError, match="0 to 30 people"):
        simulation.add_people(31)


@pytest.fixture
def facing_a_person(room):
    """The simulation, a robot's body, and the hull of somebody who stands 1.5 m ahead of it."""
    simulation, body = with_robot(room, Pose(1, 2.5))
    (person,) = simulation.add_people(1).people
    person.hull.place(Pose(2.5, 2.5))
    return simulation, body, person.hull


def test_laser_and_sonar_see_their_legs(facing_a_person):
    _, body, person = facing_a_person
    ahead = 1.5 - MODEL.laser.mount.x
    left, between, right = body.sensors.laser(np.array([HIP_M, 0.0, -HIP_M]) / ahead)
    assert (left, right) == pytest.approx([ahead - LEG_RADIUS_M] * 2, abs=0.02)
    assert between > 5
    heard = body.sensors.sonar()
    person.remove()
    (changed,) = np.nonzero(heard < body.sensors.sonar())
    assert 0.9 < heard[changed].min() < 1.3


def test_cameras_see_them_where_they_are(room):
    renderer = Renderer(room, {"rosie": MODEL})
    moment = Moment({"rosie": Stance(Pose(1, 2.5))})

    def depth_ahead(*people):
        (shot,) = renderer.shoot("rosie", moment._replace(people=people))
        return shot.depth[HEIGHT // 2, WIDTH // 2 - 20 : WIDTH // 2 + 20].min()

    wall = depth_ahead()
    assert wall - depth_ahead(Pose(4, 2.5, math.pi)) == pytest.approx(4.1, abs=0.15)
    assert wall - depth_ahead(Pose(6, 2.5, math.pi)) == pytest.approx(2.1, abs=0.15)
    assert depth_ahead(Pose(4, 4.5)) == wall


@pytest.mark.parametrize(("speed", "touches"), [(0.5, 1), (0.04, 0)])
def test_a_touch_counts_once_and_only_if_the_robot_was_moving(facing_a_person, speed, touches):
    simulation, body, person = facing_a_person
    counter = TouchCounter(simulation.world, body)
    body.drive(speed, 0.0)
    for _ in range(1500):
        body.step(0.02)
        counter.look([person.row])
    assert (body.contacts, counter.count) == (1, touches)


def test_a_robot_that_rams_people_is_counted_and_one_that_rams_walls_is_not(room):
    simulation, body = with_robot(room, Pose(1, 2.5))
    body.limits = replace(body.limits, linear=3.0, linear_accel=50.0)
    (person,) = simulation.add_people(1).people
    simulation.robots["rosie"].control = lambda now: body.drive(3.0, 0.0)
    person.speed = 0.01
    person.position = np.array([4.0, 4.5])
    simulation.step(4.0)
    assert (body.contacts, simulation.person_touches["rosie"].count) == (1, 0)
    person.position = np.array([4.0, 2.55])
    body.hull.place(Pose(1, 2.5))
    simulation.step(4.0)
    assert simulation.person_touches["rosie"].count >= 1
