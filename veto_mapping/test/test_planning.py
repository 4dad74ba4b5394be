"""The planner, on maps drawn here."""

import math

import numpy as np
import pytest

from veto_common.geometry import Pose
from veto_common.places import HAZARD, KEEP_OUT, Zone
from veto_mapping.maps.building import FREE, OCCUPIED, UNKNOWN, Grid
from veto_mapping.planning.planner import NoPathError, Planner

HALF_WIDTH, RADIUS = 0.25, 0.3
WEST, EAST = (1.5, 3.0), (8.5, 3.0)


def hall(*blocks, cell=0.05, origin=None):
    """10 by 6 m with a wall around. Each block is xmin, ymin, xmax, ymax and a cell value."""
    cells = np.full((round(6 / cell), round(10 / cell)), OCCUPIED, np.int8)
    for *box, value in ((0.2, 0.2, 9.8, 5.8, FREE), *blocks):
        left, bottom, right, top = (round(side / cell) for side in box)
        cells[bottom:top, left:right] = value
    return Grid(cells, cell, origin or Pose())


def divided(door_width, **options):
    return hall((4.9, 0, 5.1, 6, OCCUPIED), (4.9, 1, 5.1, 1 + door_width, FREE), **options)


def rectangle(kind, name, left, bottom, right, top):
    return Zone(kind, name, ((left, bottom), (right, bottom), (right, top), (left, top)))


def plan(grid, start=WEST, goal=EAST, zones=(), obstacles=()):
    points = np.array(obstacles, dtype=np.float64).reshape(-1, 2)
    return Planner(grid, zones).plan(start, goal, HALF_WIDTH, RADIUS, points)


def gap_to_box(path, left, bottom, right, top):
    outside = np.maximum(np.maximum((left, bottom) - path, path - (right, top)), 0)
    return np.hypot(*outside.T).min()


def length(path):
    return np.hypot(*np.diff(path, axis=0).T).sum()


def test_open_floor_gives_a_straight_line_with_exact_ends():
    start, goal = (1.52, 1.51), (8.03, 4.27)
    path = plan(hall(), start, goal)
    assert path[[0, -1]] == pytest.approx(np.array([start, goal]))
    assert length(path) < 1.005 * math.dist(start, goal)
    assert np.hypot(*np.diff(path, axis=0).T) == pytest.approx(0.1, abs=0.01)


@pytest.mark.parametrize("cell", [0.02, 0.025, 0.05, 0.1])
def test_it_passes_a_door_with_ten_centimetres_to_spare_in_the_middle_and_smoothly(cell):
    path = plan(divided(0.7, cell=cell))
    assert np.interp(5.0, *path.T) == pytest.approx(1.35, abs=0.025)
    for jamb in ((4.9, 0, 5.1, 1), (4.9, 1.7, 5.1, 6)):
        assert gap_to_box(path, *jamb) > HALF_WIDTH + 0.07
    headings = np.unwrap(np.arctan2(*np.diff(path, axis=0).T[::-1]))
    assert np.abs(np.diff(headings)).max() < 0.3


def test_a_turned_map_gives_the_same_path():
    origin = Pose(40.0, -7.0, 2.0)
    start, goal = origin.apply(np.array([(1.52, 3.02), (8.52, 3.02)]))
    turned = plan(divided(0.9, origin=origin), start, goal)
    straight = plan(divided(0.9), (1.52, 3.02), (8.52, 3.02))
    assert origin.inverse().apply(turned) == pytest.approx(straight, abs=0.02)


def test_it_keeps_clear_of_unknown_space_and_keep_out_zones():
    box = (4, 1.5, 6, 4)
    assert gap_to_box(plan(hall((*box, UNKNOWN))), *box) > RADIUS + 0.1
    assert gap_to_box(plan(hall(), zones=[rectangle(KEEP_OUT, "", *box)]), *box) > RADIUS + 0.2


def test_it_avoids_a_hazard_zone_unless_there_is_no_other_way():
    box = (4, 2, 6, 4)
    assert gap_to_box(plan(hall(), zones=[rectangle(HAZARD, "", *box)]), *box) > HALF_WIDTH
    assert length(plan(hall(), zones=[rectangle(HAZARD, "", 4, 0, 6, 6)])) < 7.2


@pytest.mark.parametrize(("start", "goal", "right"), [(WEST, EAST, -1), (EAST, WEST, 1)])
def test_it_keeps_right_of_an_obstacle_dead_ahead(start, goal, right):
    obstacle = [(5.0, y) for y in np.arange(2.8, 3.21, 0.05)]
    path = plan(hall(), start, goal, obstacles=[*obstacle, (math.nan, 0), (1e9, 1e9)])
    assert gap_to_box(path, 5, 2.8, 5, 3.2) > RADIUS + 0.1
    assert right * (path[np.abs(path[:, 0] - 5).argmin(), 1] - 3) > 0


def test_jambs_sensed_from_a_slightly_wrong_pose_do_not_close_the_door():
    assert length(plan(divided(0.7), obstacles=[(5.0, 1.06), (5.0, 1.64)])) < 9


def test_a_start_too_near_a_wall_leads_away_from_it():
    path = plan(hall(), start=(1.5, 0.38))
    assert path[:, 1].min() >= 0.38 - 1e-6
    assert path[8, 1] > 0.2 + RADIUS


def test_a_start_too_near_a_wall_does_not_open_a_narrow_door():
    with pytest.raises(NoPathError, match="wide enough"):
        plan(divided(0.4), start=(4.7, 1.2))


RIG = rectangle(KEEP_OUT, "Rig", 7, 4, 9, 5)
FENCE = Zone(KEEP_OUT, "", ((5, 0), (5, 6)))
UNEXPLORED = hall((7, 4, 9, 5, UNKNOWN))


@pytest.mark.parametrize(
    ("grid", "request_", "reason"),
    [
        (hall(), {"goal": (9.9, 3)}, "The goal is in a wall."),
        (hall(), {"goal": (1e30, 3)}, "The goal is off the map."),
        (hall(), {"goal": (9.65, 3)}, "The goal is too close to a wall."),
        (hall(), {"goal": (math.nan, 3)}, "The start or the goal is not a number."),
        (hall(), {"start": (-4, 3)}, "The robot is off the map."),
        (UNEXPLORED, {"goal": (8, 4.5)}, "The goal is in unexplored space."),
        (UNEXPLORED, {"goal": (8, 3.9)}, "The goal is too close to unexplored space."),
        (hall((0, 0, 10, 6, UNKNOWN)), {}, "The goal is in unexplored space."),
        (hall(), {"goal": (8, 4.5), "zones": [RIG]}, "The goal is inside keep-out zone 'Rig'."),
        (hall(), {"start": (8, 4.5), "zones": [RIG]}, "The robot is inside keep-out zone 'Rig'."),
        (
            hall(),
            {"goal": (8, 3.8), "zones": [RIG]},
            "The goal is too close to keep-out zone 'Rig'.",
        ),
        (hall(), {"zones": [FENCE]}, "Every way to the goal leads through a keep-out zone."),
        (divided(0.5), {}, "No passage to the goal is wide enough for the robot."),
        (divided(0.9), {"obstacles": [(5, 1.45)]}, "The way to the goal is blocked by obstacles."),
        (hall(), {"obstacles": [(8.5, 3.1)]}, "An obstacle stands at the goal."),
    ],
)
def test_an_unreachable_goal_says_why(grid, request_, reason):
    with pytest.raises(NoPathError) as refusal:
        plan(grid, **request_)
    assert str(refusal.value) == reason


def test_a_goal_at_the_start_and_a_robot_of_no_size():
    assert plan(hall(), WEST, WEST) == pytest.approx(np.array([WEST, WEST]))
    with pytest.raises(NoPathError, match="size"):
        Planner(hall()).plan(WEST, EAST, 0.0, math.nan)


def test_a_path_gives_people_room_and_a_corridor_with_someone_in_it_stays_open():
    def gap(grid, person, place):
        path = Planner(grid).plan(WEST, EAST, HALF_WIDTH, RADIUS, people=np.array([person]))
        return np.hypot(*(path - place).T).min()

    assert gap(hall(), (5, 3, 0, 0), (5, 3)) > 0.9
    assert gap(hall(), (5, 1.8, 0, 1.2), (5, 3)) > 0.9, "where they are about to be"
    corridor = hall((3, 0, 7, 2.3, OCCUPIED), (3, 3.7, 7, 6, OCCUPIED))
    assert gap(corridor, (5, 3.4, 0, 0), (5, 3.4)) < 0.9
