"""What an operator draws changes the map, its level and its rooms."""

import numpy as np
import pytest
import shapely
from drawn_maps import walled_room
from level_checks import faces_at, read_nodes, within

from veto_common.geometry import Pose
from veto_common.places import ERASE, GLASS, JOIN, OBJECT, ROOM, SPLIT, WALL, Place, Zone
from veto_mapping.level.generate import generate_level
from veto_mapping.maps.building import OCCUPIED, BuildingMap, Grid
from veto_mapping.maps.corrections import Corrections, corrected, within_reach
from veto_mapping.planning.planner import NoPathError, Planner

AROUND_GHOST = ((2.5, 2.5), (3.9, 2.5), (3.9, 3.9), (2.5, 3.9))


@pytest.fixture
def hall():
    """8 by 6 m, with a ghost at (3.2, 3.2)."""
    cells = walled_room(8, 6)
    cells[60:68, 60:68] = OCCUPIED
    return BuildingMap("hall", Grid(cells, 0.05, Pose()))


def stands_at(level, x, y):
    return within(faces_at(read_nodes(level.glb), 0.3), np.array([(x, y)]), 0.35)[0]


def room_at(level, grid, x, y):
    column, row = np.rint(grid.to_cells(np.array([(x, y)]))[0]).astype(int)
    return level.layout.labels[row, column]


def test_a_ghost_goes_and_a_wall_comes_and_the_map_itself_stays(hall):
    before = hall.grid.cells.copy()
    zones = Zone(ERASE, "", AROUND_GHOST), Zone(WALL, "", ((6, 2), (6, 2.6)))
    for level, expected in (
        (generate_level(hall), (True, False)),
        (generate_level(hall, Corrections(zones)), (False, True)),
    ):
        assert (stands_at(level, 3.2, 3.2), stands_at(level, 6, 2.3)) == expected
    mended = corrected(hall.grid, zones)
    assert mended.values_at(np.array([(3.2, 3.2), (6, 2.3)])).tolist() == [0, OCCUPIED]
    assert (hall.grid.cells == before).all()


def test_glass_stops_the_planner_but_is_not_expected_of_the_laser(hall):
    short, whole = (Zone(GLASS, "", ((5, 0), (5, end))) for end in (4.0, 6.0))
    assert corrected(hall.grid, [whole]) is hall.grid
    path = Planner(hall.grid, [short]).plan((4, 1), (7, 1), 0.25, 0.3)
    assert shapely.LineString(path).distance(shapely.LineString(short.points)) > 0.3
    with pytest.raises(NoPathError, match="through a drawn wall"):
        Planner(hall.grid, [whole]).plan((4, 1), (7, 1), 0.25, 0.3)


def test_a_room_is_split_named_and_joined_again(hall):
    split, join = Zone(SPLIT, "", ((5, 0.4), (5, 5.7))), Zone(JOIN, "", ((4, 1), (6, 1)))
    names = (Place(ROOM, "Annex", 7, 3),)
    level = generate_level(hall, Corrections((split,), names))
    assert (level.rooms, len(level.labels)) == (2, 2)
    assert room_at(level, hall.grid, 4, 1) != room_at(level, hall.grid, 6, 1)
    assert [label.x > 5 for label in level.labels if label.name == "Annex"] == [True]
    level = generate_level(hall, Corrections((split, join), names))
    assert (level.rooms, [label.name for label in level.labels]) == (1, ["Annex"])


def test_an_operators_name_wins_over_a_goals(office):
    level = generate_level(office, Corrections(names=(Place(ROOM, "Canteen", 2.5, 13.5),)))
    names = {label.name for label in level.labels}
    assert ("Canteen" in names, "Kitchen" in names, "Workshop" in names) == (True, False, True)


def test_a_recognised_object_takes_the_place_of_a_guess_but_not_of_the_obstacle(hall):
    chair = Zone(OBJECT, "", ((3, 3), (3.4, 3), (3.4, 3.4), (3, 3.4)))
    assert not stands_at(generate_level(hall, Corrections((chair,))), 3.2, 3.2)
    assert corrected(hall.grid, [chair]) is hall.grid


def test_a_place_before_an_object_is_one_that_a_robot_can_reach(hall):
    place = within_reach(Place(OBJECT, "Chair", 7.9, 3.0, 1.0), hall.grid)
    assert (place.x, place.y, place.yaw) == pytest.approx((7.5, 3.0, 1.0), abs=0.08)
