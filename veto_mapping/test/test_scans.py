"""Scans of part of the demo office, as phones and scanners write them, are aligned to its map."""

import os

import numpy as np
import pytest
import shapely
import trimesh
from drawn_maps import walled_room
from level_checks import read_nodes
from PIL import Image

from veto_common.errors import InputError
from veto_common.geometry import Pose
from veto_common.places import Place
from veto_mapping.level.generate import generate_level
from veto_mapping.level.mesh import edges_of
from veto_mapping.level.scan import parts, read
from veto_mapping.maps.building import Grid

MARKER = np.array([(5.0, 8.0, 1.5), (5.2, 8.0, 1.5), (5.0, 8.2, 1.7)])
"""A red triangle in the air, which shows where the scan has landed."""
Y_UP = trimesh.transformations.rotation_matrix(-np.pi / 2, (1, 0, 0))


def mesh_of(edges, area):
    """Walls, a floor, a ceiling and the marker, in a frame of the scanner's own."""
    left, bottom, right, top = area
    sheets = [[(*a, 0), (*b, 0), (*b, 2.6), (*a, 2.6)] for a, b in edges]
    ring = (left, bottom), (right, bottom), (right, top), (left, top)
    sheets += [[(*corner, z) for corner in ring] for z in (0, 2.6)]
    corners = np.vstack((np.array(sheets)[:, (0, 1, 2, 0, 2, 3)].reshape(-1, 3), MARKER))
    colours = np.full(corners.shape, 200, np.uint8)
    colours[-3:] = 255, 0, 0
    faces = np.arange(len(corners)).reshape(-1, 3)
    mesh = trimesh.Trimesh(corners, faces, vertex_colors=colours, process=False)
    mesh.apply_transform(trimesh.transformations.rotation_matrix(2.2, (0, 0, 1)))
    return mesh.apply_translation((-30, 12, -1.4))


@pytest.fixture(scope="module")
def lobby(office):
    area = 0, 0, 13, 16
    walls = [shape.intersection(shapely.box(*area)) for shape in generate_level(office).wall_shapes]
    pieces = [each for each in shapely.get_parts(walls) if each.area]
    return mesh_of(edges_of(pieces)[0], area)


def cloud_of(mesh):
    points, faces = trimesh.sample.sample_surface(mesh, 120_000, seed=0)
    points += np.random.default_rng(0).normal(0, 0.01, points.shape)
    colours = mesh.visual.face_colors[faces]
    points[:50] = np.nan
    return trimesh.PointCloud(points, colours)


def red_points(scan):
    every = [part.vertices for part in scan.parts]
    colours = np.vstack([each.colours for each in every])
    return np.vstack([each.positions for each in every])[colours[:, 0] > 2 * colours[:, 1]]


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("phone.glb", lambda mesh: mesh.apply_transform(Y_UP)),
        ("PHONE.OBJ", lambda mesh: mesh.apply_transform(Y_UP).apply_scale(100)),
        ("mesh.ply", lambda mesh: mesh.apply_scale(1000)),
        ("surveyed.obj", lambda mesh: mesh.apply_translation((500_000, 4_000_000, 80))),
    ],
)
def test_a_mesh_lands_within_five_centimetres(tmp_path, office, lobby, name, change):
    change(lobby.copy()).export(tmp_path / name, name[-3:].lower())
    scan = parts.load_scan(tmp_path / name, office.grid)
    assert np.linalg.norm(red_points(scan).mean(axis=0) - MARKER.mean(axis=0)) < 0.05


def test_a_noisy_cloud_is_the_level_where_it_reaches_and_within_budget(tmp_path, office, lobby):
    cloud_of(lobby).export(tmp_path / "cloud.ply")
    scan = parts.load_scan(tmp_path / "cloud.ply", office.grid)
    assert sum(len(part.vertices.triangles) for part in scan.parts) <= parts.MAX_TRIANGLES
    nodes = read_nodes(generate_level(office, scan=scan).glb)
    assert nodes["scan"][..., 0].max() == pytest.approx(13, abs=0.4)
    for made_up in ("walls", "furniture"):
        assert 12 < np.percentile(nodes[made_up][..., 0], 5) < 16
    assert nodes["barriers"][..., 0].min() < 0.3


@pytest.mark.parametrize("name", ["room.glb", "room.obj"])
def test_a_texture_is_kept(tmp_path, office, lobby, name):
    mesh = lobby.copy().apply_transform(Y_UP)
    image = Image.new("RGB", (64, 32), (0, 90, 200))
    mesh.visual = trimesh.visual.TextureVisuals(np.full((len(mesh.vertices), 2), 0.5), image=image)
    mesh.export(tmp_path / name)
    texture = parts.load_scan(tmp_path / name, office.grid).parts[0].material.texture
    assert (texture.pixels.shape, texture.pixels[0, 0].tolist()) == ((32, 64, 3), [0, 90, 200])


def test_a_room_that_fits_twice_needs_a_hint(tmp_path):
    grid = Grid(walled_room(12, 9), 0.05, Pose(-0.05, -0.05))
    mesh_of(edges_of([shapely.box(0, 0, 12, 9)])[0], (0, 0, 12, 9)).export(tmp_path / "a.ply")
    with pytest.raises(InputError, match=r"fits the map at \[6.0, 4.5, .*give one as its `near`"):
        parts.load_scan(tmp_path / "a.ply", grid)
    scan = parts.load_scan(tmp_path / "a.ply", grid, Place("", "", 6, 4, -2.0))
    assert red_points(scan) == pytest.approx(MARKER, abs=0.05)


def test_another_building_is_refused(tmp_path, office):
    mesh_of(edges_of([shapely.Point(0, 0).buffer(5)])[0], (-5, -5, 5, 5)).export(tmp_path / "a.ply")
    with pytest.raises(InputError, match=r"a\.ply: it does not fit the map"):
        parts.load_scan(tmp_path / "a.ply", office.grid)


@pytest.mark.parametrize(
    ("name", "size", "words"),
    [
        ("a.stl", 10, "must end in"),
        ("a.ply", 0, "is damaged"),
        ("a.obj", 0, "holds no mesh"),
        ("a.obj", 100, "not a text file"),
        ("a.glb", read.MAX_BYTES + 1, "over the limit of 500 MB"),
    ],
)
def test_a_bad_file_is_refused(tmp_path, name, size, words):
    (tmp_path / name).touch()
    os.truncate(tmp_path / name, size)
    with pytest.raises(InputError, match=words):
        read.read_scan(tmp_path / name)


@pytest.mark.parametrize("suffix", ["glb", "ply", "obj"])
def test_a_file_with_any_bytes_changed_is_read_or_refused(tmp_path, suffix):
    whole, chance = trimesh.creation.icosphere(1).export(file_type=suffix), np.random.default_rng(3)
    whole, file, refused = whole if suffix != "obj" else whole.encode(), tmp_path / f"a.{suffix}", 0
    for _ in range(100):
        data = np.frombuffer(whole, np.uint8).copy()
        data[chance.integers(0, len(data), 3)] = chance.integers(0, 256, 3)
        file.write_bytes(data.tobytes())
        try:
            assert all(np.isfinite(piece.points).all() for piece in read.read_scan(file))
        except InputError:
            refused += 1
    assert 0 < refused < 100
