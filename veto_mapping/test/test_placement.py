import itertools

import numpy as np
import pytest
from drawn_maps import walled_room

from veto_common.errors import VetoError
from veto_common.geometry import Pose
from veto_common.places import KEEP_OUT, Place, Zone
from veto_mapping.maps.building import BuildingMap, Grid
from veto_mapping.maps.load import load_map
from veto_mapping.maps.placement import is_clear, start_poses

RADIUS = 0.3


def room(width, height, **more):
    return BuildingMap("room", Grid(walled_room(width, height), 0.05, Pose(-0.05, -0.05)), **more)


def test_clearance():
    zone = Zone(KEEP_OUT, "", ((3, 0), (3, 4)))
    building = room(6, 4, zones=(zone,), unmapped=(np.array([(4, 1), (5, 1), (5, 2), (4, 2.0)]),))
    assert is_clear(building, Pose(0.31, 2), RADIUS)
    for x, y in [(0.29, 2), (2.8, 2), (4.5, 1.5), (-5, 2), (np.nan, 0)]:
        assert not is_clear(building, Pose(x, y), RADIUS)


def test_homes_come_first_unless_taken_or_blocked():
    homes = tuple(Place("home", "", x, 2.0, 1.0) for x in (0.1, 1.0, 3.0))
    building = room(6, 4, places=homes)
    assert start_poses(building, 2, RADIUS) == [Pose(1, 2, 1), Pose(3, 2, 1)]
    assert start_poses(building, 1, RADIUS, taken=[Pose(1.2, 2)]) == [Pose(3, 2, 1)]


def test_a_hundred_robots_stand_apart(office):
    poses = start_poses(office, 100, RADIUS)
    assert len(poses) == 100
    assert all(is_clear(office, pose, RADIUS) for pose in poses)
    assert min(a.distance_to(b) for a, b in itertools.combinations(poses, 2)) > 2 * RADIUS


def test_a_robot_starts_inside_a_building_drawn_on_white_and_faces_along_it():
    building = BuildingMap("white", Grid(np.pad(walled_room(2, 8), 200), 0.05, Pose()))
    (pose,) = start_poses(building, 1, RADIUS)
    assert 10 < pose.x < 12
    assert is_clear(building, pose.compose(Pose(3.0)), RADIUS)


def test_no_room():
    with pytest.raises(VetoError, match="1 of 2 robots"):
        start_poses(room(1, 1), 2, RADIUS)


def test_the_office_has_open_floor_ahead_of_its_homes_and_reachable_goals(office):
    for home in start_poses(office, 2, RADIUS):
        assert all(is_clear(office, home.compose(Pose(x)), RADIUS) for x in np.arange(0, 5.1, 0.1))
    assert all(is_clear(office, Pose(place.x, place.y), RADIUS) for place in office.places)


@pytest.mark.parametrize("name", ["aria/maps/columbia.map", "maps/willow", "maps/f1tenth_levine"])
def test_real_maps_have_room(shared_data, name):
    building = load_map(shared_data / name)
    first, second = start_poses(building, 2, RADIUS)
    assert 2 * RADIUS < first.distance_to(second) < 6
    assert is_clear(building, second.compose(Pose(1.0)), RADIUS)
