import math

import numpy as np
import pytest

from veto_common.geometry import Pose
from veto_common.readings import Fan
from veto_server.proximity import MAX_POINTS, KnownWalls, ProximityFilter

NO_SONAR = np.empty((0, 5))
ANGLES = np.linspace(-math.pi / 2, math.pi / 2, 361)
FACING_THE_WALL = Pose(12.0, 22.0, math.pi / 2)


@pytest.fixture
def proximity():
    """A map with one wall, along y = 23."""
    occupied = np.zeros((100, 100), dtype=bool)
    occupied[60, :] = True
    found = ProximityFilter(threshold=1.2, spacing=0.2)
    found.walls = KnownWalls(occupied, 0.05, Pose(10, 20, 0))
    return found


def fan(ranges):
    return Fan(0, 0, 0.3, ANGLES[0], ANGLES[1] - ANGLES[0], ranges)


def test_a_wall_is_told_from_a_box_in_front_of_it(proximity):
    ranges = 1 / np.cos(ANGLES)
    ranges[175:186] = 0.5
    walls, obstacles = proximity.nearby(FACING_THE_WALL, [fan(ranges)], NO_SONAR)
    assert 5 <= len(walls) <= 16
    assert walls[:, 1:] == pytest.approx(np.tile([23, 0.3], (len(walls), 1)))
    assert 1 <= len(obstacles) <= 2
    assert obstacles[0] == pytest.approx([12, 22.5, 0.3], abs=0.05)


def test_far_and_invalid_readings_give_nothing(proximity):
    ranges = np.resize([np.nan, np.inf, 1.3], len(ANGLES))
    assert list(map(len, proximity.nearby(FACING_THE_WALL, [fan(ranges)], NO_SONAR))) == [0, 0]


def test_an_echo_from_the_edge_of_the_sonar_cone_is_still_the_wall(proximity):
    slant = math.radians(50)
    distance = 0.7 / math.cos(slant - math.radians(15))
    sonar = np.array([[0.3, 0, 0.2, slant, distance], [0, 0, 0.2, math.pi, 0.6]])
    walls, obstacles = proximity.nearby(FACING_THE_WALL, [], sonar)
    assert len(walls) == 1
    assert obstacles.tolist() == [pytest.approx([12, 21.4, 0.2])]


def test_clutter_is_capped_and_keeps_the_nearest_point(proximity):
    ranges = np.random.default_rng(1).uniform(0.3, 1.19, len(ANGLES))
    ranges[7] = 0.1
    walls, obstacles = proximity.nearby(Pose(-50, 0, 0), [fan(ranges)], NO_SONAR)
    assert (len(walls), len(obstacles)) == (0, MAX_POINTS)
    assert math.dist(obstacles[0, :2], (-50, 0)) == pytest.approx(0.1)


def test_walls_are_known_alike_whichever_part_of_a_large_map_is_asked_first():
    random = np.random.default_rng(0)
    occupied = random.random((300, 400)) < 0.01
    cells = random.integers(-10, 410, (5000, 2))
    gaps = np.linalg.norm(cells[:, None] - np.argwhere(occupied)[:, ::-1], axis=2).min(axis=1)
    walls = KnownWalls(occupied, 0.05, Pose())
    explained = np.concatenate([walls.explain(cell[None] * 0.05 + 0.025) for cell in cells])
    assert explained[gaps <= 3].all()
    assert not explained[gaps > 3.7].any()
