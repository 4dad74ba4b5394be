import json
import math
import struct

import numpy as np
import pytest
from drawn_maps import scanned_floor, walled_room
from hypothesis import given, settings
from hypothesis import strategies as st
from level_checks import closed_passages, coverage, faces_at, read_nodes, within

from veto_common.errors import VetoError
from veto_common.geometry import Pose
from veto_mapping.level.furniture import MODELS
from veto_mapping.level.generate import generate_level
from veto_mapping.maps.building import OPEN_FIXTURES, SOLID_FIXTURES, BuildingMap, Grid
from veto_mapping.maps.load import load_map


def level_of(grid):
    level = generate_level(BuildingMap("test", grid))
    return level, read_nodes(level.glb)


def upward_area(triangles):
    sides = triangles[:, 1:] - triangles[:, :1]
    return np.cross(sides[:, 0], sides[:, 1])[:, 2].sum() / 2


def test_a_room_is_life_size_and_faces_inwards():
    level, nodes = level_of(Grid(walled_room(6, 4), 0.05, Pose(10, 20)))
    assert set(nodes) == {"floor", "walls", "ceiling", "lights"}
    assert (level.walls, level.rooms) == (8, 1)
    assert level.triangles == sum(map(len, nodes.values()))
    assert np.allclose(level.bounds, (10, 20, 16.1, 24.1), atol=0.15)
    assert np.allclose(nodes["ceiling"][..., 2], 2.7)
    assert 24 < upward_area(nodes["floor"]) < 32
    assert upward_area(nodes["ceiling"]) == pytest.approx(-upward_area(nodes["floor"]), rel=1e-3)
    # Only walls that are closed on top and face outwards give their true volume.
    a, b, c = np.moveaxis(nodes["walls"] - (10, 20, 0), 1, 0)
    volume = (a * np.cross(b, c)).sum() / 6
    assert volume == pytest.approx(2.7 * upward_area(nodes["walls"]), rel=1e-3)
    assert volume > 2.7 * 20 * 0.1


@pytest.mark.parametrize("origin", [Pose(-2, -3, -1.0), Pose(512_345.6, 5_412_345.6, 0.3)])
def test_the_origin_moves_and_turns_the_level(origin):
    grid = Grid(walled_room(6, 4), 0.05, origin)
    assert coverage(grid, level_of(grid)[1]) == 1


@pytest.mark.parametrize(("cell", "degrees"), [(0.05, 0), (0.05, 31), (0.02, 8), (0.1, 20)])
def test_noisy_cells_become_straight_thick_walls(cell, degrees):
    grid = scanned_floor(2, cell, degrees)
    level, nodes = level_of(grid)
    assert coverage(grid, nodes) >= 0.98
    assert closed_passages(grid, nodes) == 0
    assert level.rooms == 4
    ends = np.array([line.coords for line in faces_at(nodes, 2.0).geometries])
    sides = (ends[:, 1] - ends[:, 0]) @ (1, 1j)
    square = np.abs(np.angle(sides**4 * np.exp(-4j * math.radians(degrees)))) < 4 * math.radians(2)
    assert np.abs(sides[square]).sum() > 0.85 * np.abs(sides).sum()
    assert upward_area(nodes["walls"]) / (np.abs(sides).sum() / 2) > 0.1


def test_specks_are_low():
    cells = walled_room(6, 4)
    cells[40, 40] = cells[20:26, 80:86] = 100
    grid = Grid(cells, 0.05, Pose())
    _, nodes = level_of(grid)
    specks = grid.to_world(np.array([(40, 40), (80, 20)]))
    assert within(faces_at(nodes, 0.2), specks, 0.1).all()
    assert not within(faces_at(nodes, 1.0), specks, 0.5).any()


@pytest.mark.parametrize("cell", [0.02, 0.05, 0.1])
def test_a_doorway_of_60_cm_keeps_its_width(cell):
    cells = walled_room(6, 4, cell)
    column, row, width = round(3 / cell), round(2 / cell), round(0.6 / cell)
    cells[:, column] = 100
    cells[row : row + width, column] = 0
    grid = Grid(cells, cell, Pose())
    _, nodes = level_of(grid)
    path = np.column_stack((np.arange(2, 4, 0.01), np.full(200, 2.3)))
    assert not within(faces_at(nodes, 0.2), path, 0.29).any()


def test_the_check_notices_a_narrowed_doorway():
    wide, narrow = walled_room(6, 4), walled_room(6, 4)
    wide[12:, 60] = narrow[10:, 60] = 100
    wide[12, 60] = 0
    _, nodes = level_of(Grid(narrow, 0.05, Pose()))
    assert closed_passages(Grid(wide, 0.05, Pose()), nodes) == 1


def test_room_labels_have_the_layout_of_the_image():
    cells = walled_room(4, 8)
    cells[50, 20:] = 100
    grid = Grid(cells, 0.05, Pose(3, 4, 0.7))
    labels = level_of(grid)[0].layout.image()[::-1]
    assert labels.shape == cells.shape
    assert not labels[cells != 0].any()
    assert {*np.unique(labels[5:45, 5:-5]), *np.unique(labels[56:-5, 5:-5])} == {1, 2}
    assert labels[25, 40] != labels[100, 40]


def test_the_office_meets_the_viewers_contract(office):
    level = generate_level(office)
    nodes = read_nodes(level.glb)
    assert set(nodes) == {"floor", "walls", "trim", "furniture", "ceiling", "lights"}
    assert coverage(office.unfurnished, nodes) == 1
    assert closed_passages(office.grid, nodes) == 0
    boxes = np.array([corners.mean(axis=0) for corners in office.unmapped])
    assert not within(faces_at(nodes, 0.2), boxes, 0.3).any()
    magic, version, size, json_size = struct.unpack_from("<4s3I", level.glb)
    assert (magic, version, size) == (b"glTF", 2, len(level.glb))
    document = json.loads(level.glb[20 : 20 + json_size])
    primitives = [part for mesh in document["meshes"] for part in mesh["primitives"]]
    assert len(primitives) <= 10
    for part in primitives:
        is_lit = "occlusionTexture" in document["materials"][part["material"]]
        assert "NORMAL" in part["attributes"]
        assert ("TEXCOORD_1" in part["attributes"]) == is_lit


def test_every_kind_of_fixture_has_a_model():
    assert set(MODELS) == SOLID_FIXTURES | OPEN_FIXTURES


def test_maps_with_nothing_in_them():
    level, nodes = level_of(Grid(np.zeros((40, 40), np.int8), 0.05, Pose()))
    assert (level.walls, level.bounds) == (0, (0, 0, 2, 2))
    assert "floor" in nodes
    with pytest.raises(VetoError, match="unknown"):
        level_of(Grid(np.full((4, 4), -1, np.int8), 0.05, Pose()))


def test_an_image_of_noise_is_refused():
    cells = np.random.default_rng(0).choice(np.int8([0, 100]), (2000, 2000))
    with pytest.raises(VetoError, match="too noisy"):
        level_of(Grid(cells, 0.05, Pose()))


@settings(max_examples=25)
@given(
    st.tuples(st.integers(1, 50), st.integers(1, 50)),
    st.sampled_from([0.01, 0.03, 0.05, 0.1, 0.3]),
    st.integers(0, 1000),
)
def test_any_cells_give_a_level(shape, cell, seed):
    random = np.random.default_rng(seed)
    cells = random.choice(np.int8([0, 100, -1]), shape, p=random.dirichlet([2, 0.5, 0.5]))
    cells[0, 0] = 0
    level, nodes = level_of(Grid(cells, cell, Pose()))
    assert level.triangles == sum(map(len, nodes.values())) > 0
    assert all(np.isfinite(triangles).all() for triangles in nodes.values())


def test_real_maps(shared_data):
    paths = [*shared_data.glob("maps/*/*.yaml"), *shared_data.glob("aria/maps/*.map")]
    assert paths
    for path in paths:
        grid = load_map(path).grid
        level, nodes = level_of(grid)
        assert coverage(grid, nodes) >= 0.98, path
        assert closed_passages(grid, nodes) == 0, path
        assert level.triangles < 100_000, path
