import numpy as np
import pytest
import shapely
from drawn_maps import scanned_floor, walled_room
from hypothesis import given, settings
from hypothesis import strategies as st
from level_checks import closed_passages, coverage, faces_at, within
from tile_checks import TILE_M, build_due, explored_at, read_tile, read_tiles, settle, solids_of

from veto_common.errors import VetoError
from veto_common.geometry import Pose
from veto_mapping.level.live.level import LiveLevel
from veto_mapping.maps.building import Grid
from veto_mapping.maps.load import load_map


def level_of(grid):
    level = LiveLevel()
    level.see(grid, 0)
    settle(level)
    return level


def changed(grid, where, value):
    cells = grid.cells.copy()
    cells[where] = value
    return Grid(cells, grid.resolution, grid.origin)


def hall():
    """18 m by 12 m, over three tiles by two."""
    return Grid(walled_room(18, 12), 0.05, Pose(0.5, 0.3))


def seam_steps(level):
    """How far each end of a wall's face on a tile's edge is from its match in the next tile."""
    ends = {}
    for key, tile in read_tiles(level).items():
        edges = tile.triangles[(tile.layers == 3) & ((tile.triangles[..., 2] == 0).sum(1) == 2)]
        edges = edges[edges[..., 2] == 0][:, :2].reshape(-1, 2, 2)
        on_line = np.abs(edges / TILE_M - np.rint(edges / TILE_M)) < 1e-6
        # A tile's walls are closed, by faces that lie on its edge. A wall may also end there.
        leaves = on_line.any(axis=2) & ~on_line.all(axis=1).any(axis=1)[:, None]
        ends[key] = (edges[leaves], shapely.multilinestrings(edges) if len(edges) else None)
    steps = []
    for key, (points, _) in ends.items():
        others = shapely.GeometryCollection([e for k, (_, e) in ends.items() if k != key and e])
        steps += shapely.distance(shapely.points(points), others).tolist()
    return np.array(steps)


@pytest.mark.parametrize(("cell", "degrees"), [(0.05, 31), (0.02, 8), (0.1, 20)])
def test_walls_follow_the_map_and_meet_across_tiles(cell, degrees):
    grid = scanned_floor(3, cell, degrees)
    level = level_of(grid)
    assert coverage(grid, solids_of(level)) >= 0.98
    assert closed_passages(grid, solids_of(level)) == 0
    steps = seam_steps(level)
    assert len(steps) > 40
    assert steps.max() < 0.006


def test_a_noisy_wall_is_straight():
    grid = scanned_floor(1, 0.05, 17)
    points = shapely.get_coordinates(faces_at(solids_of(level_of(grid)), 2.0).geometries)
    along, across = Pose(yaw=np.radians(-17)).apply(points).T
    assert np.abs(across[(along > 0.5) & (along < 4.5) & (across > 0) & (across < 1)]).size <= 16


def test_a_doorway_of_60_cm_on_a_seam_keeps_its_width():
    cells = walled_room(6, 4)
    cells[:, 60] = 100
    cells[40:52, 60] = 0
    faces = faces_at(solids_of(level_of(Grid(cells, 0.05, Pose(-3, -2.3)))), 0.2)
    assert not within(faces, np.column_stack((np.arange(-1, 1, 0.01), np.zeros(200))), 0.29).any()


def test_only_the_tile_that_changes_is_rebuilt_and_at_once():
    level = level_of(hall())
    level.see(changed(hall(), np.s_[50:60, 170:180], 100), 100)
    assert [tile.key for tile in build_due(level, 100)] == [(1, 0)]
    assert settle(level, 100) == []


def test_growing_gives_the_same_level_as_seeing_it_whole():
    grid, level = scanned_floor(2, 0.05, 12), LiveLevel()
    for step, columns in enumerate(range(60, 400, 70)):
        level.see(grid.window(0, 0, len(grid.cells), columns), 100 * step)
        settle(level, 100 * step)
    whole = shapely.union_all(faces_at(solids_of(level_of(grid)), 0.2).geometries)
    grown = shapely.union_all(faces_at(solids_of(level), 0.2).geometries)
    assert whole.hausdorff_distance(grown) < 0.08
    assert seam_steps(level).max() < 0.006


@pytest.mark.parametrize("period", [0.25, 5.0])
def test_flickering_cells_rebuild_nothing_but_one_that_stays_appears(period):
    level, now = LiveLevel(), 0.0
    for _ in range(6):
        level.see(hall(), now := now + period)
        settle(level, now)
    random = np.random.default_rng(0)
    for step in range(24):
        grid = changed(hall(), (60, 60), 100 * (step % 2))
        grid = changed(grid, (1, random.choice(np.arange(5, 355, 12), 10)), 100)
        level.see(grid, now := now + period)
        assert not level.backlog(now)
        assert build_due(level, now) == []
    assert [tile.key for tile in settle(level, now) + settle(level, now + 20)] == [(0, 0)]
    assert within(faces_at(solids_of(level), 0.2), np.array([(3.52, 3.32)]), 0.1).all()


def test_a_grid_that_grows_or_slides_under_the_same_walls_rebuilds_nothing():
    level, grid = level_of(hall()), hall()
    grown = grid.window(-37, -101, 400, 600)
    slid = Grid(grown.cells, 0.05, grown.origin.compose(Pose(0.013, -0.021)))
    for now, same in ((100, grown), (200, slid)):
        level.see(same, now)
        assert settle(level, now) == []


def test_a_turned_grid_of_probabilities_far_from_the_origin():
    cells = np.where(walled_room(6, 4, 0.03) > 0, 81, 23).astype(np.int8)
    grid = Grid(cells, 0.03, Pose(512_345.6, 5_412_345.6, -1.0))
    level = level_of(grid)
    assert coverage(grid, solids_of(level)) == 1
    level.see(Grid(np.minimum(cells, 58), 0.03, grid.origin), 100)
    assert settle(level, 100) == []


def test_a_loop_closure_moves_the_nearest_walls_first_and_drops_no_tile_meanwhile():
    level = level_of(hall())
    before = set(level.tiles)
    moved = Grid(hall().cells, 0.05, Pose(0.8, 0.1, 0.01))
    level.see(moved, 100)
    assert before <= level.index().keys()
    built = build_due(level, 100, robot=(17, 11))
    assert built[0].key == (2, 1)
    assert all(read_tile(tile.key, tile.data).moved for tile in built)
    settle(level, 100)
    assert coverage(moved, solids_of(level)) == 1
    assert not within(faces_at(solids_of(level), 0.2), np.array([(0.45, 6.0)]), 0.05).any()


def test_nothing_is_invented_in_unexplored_space():
    cells = np.full((120, 120), -1, np.int8)
    cells[10:110, 10:60] = 0
    cells[10:110, 9] = 100
    # All but a doorway of this room has been seen, and only from outside.
    cells[30:90, 60] = cells[30:90, 110] = cells[[30, 90], 60:111] = 100
    cells[50:66, 60] = -1
    level = level_of(Grid(cells, 0.05, Pose()))
    assert explored_at(level, 2, 3) == 1
    assert explored_at(level, 4.3, 3) == explored_at(level, 2, 6.1) == 0
    walls = solids_of(level)["walls"]
    tops = shapely.union_all(shapely.polygons(walls[(walls[..., 2] > 2).all(axis=1)][..., :2]))
    assert not tops.intersects(shapely.MultiPoint([(4.3, 3), (2, 5.5), (2, 0.5)]))
    assert not any(tile.moved for tile in read_tiles(level).values())


def test_tiles_vanish_with_their_part_of_the_map():
    level = level_of(hall())
    level.see(changed(hall(), np.s_[:, 200:], -1), 100)
    settle(level, 100)
    assert {column for column, _ in level.index()} == {0, 1}
    level.see(Grid(np.empty((0, 0), np.int8), 0.05, Pose()), 200)
    settle(level, 200)
    assert level.index() == {}


@pytest.mark.parametrize(
    ("shape", "cell", "x", "cause"),
    [
        ((300, 300), 2.0, 0, "400 m"),
        ((1, 40_000), 0.01, 0, "cells long"),
        ((9, 9), 1, 1e9, "origin"),
    ],
)
def test_a_map_past_the_limits_is_refused_and_the_level_stays(shape, cell, x, cause):
    level = level_of(Grid(walled_room(3, 3), 0.05, Pose(1, 1)))
    with pytest.raises(VetoError, match=cause):
        level.see(Grid(np.zeros(shape, np.int8), cell, Pose(x)), 100)
    assert settle(level, 100) == []
    assert list(level.tiles) == [(0, 0)]


@settings(max_examples=20)
@given(st.sampled_from([0.02, 0.05, 0.13]), st.floats(-4, 4), st.integers(0, 1000))
def test_any_cells_give_tiles(cell, yaw, seed):
    random = np.random.default_rng(seed)
    cells = random.choice(
        np.int8([0, 100, -1, 55, -7]), (40, 50), p=random.dirichlet([4, 1, 1, 1, 1])
    )
    cells[:12, :12] = 0
    tiles = read_tiles(level_of(Grid(cells, cell, Pose(-1, -1, yaw))))
    assert tiles
    for key, tile in tiles.items():
        local = tile.triangles[..., :2] / TILE_M - key
        assert local.min() > -1e-3
        assert local.max() < 1 + 1e-3


def test_a_real_map(shared_data):
    grid = load_map(shared_data / "maps/ipa_apartment/map.yaml").grid
    level = level_of(grid)
    assert coverage(grid, solids_of(level)) >= 0.95
    assert closed_passages(grid, solids_of(level)) == 0
