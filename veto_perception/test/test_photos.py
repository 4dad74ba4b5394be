"""Photos of a patterned room are painted on its walls, and kept."""

import math

import camera_scenes as scenes
import cv2
import msgspec
import numpy as np
import pytest
import shapely

from veto_common.geometry import Pose
from veto_mapping.maps.building import Grid
from veto_perception.camera import FrameError, matrix_of
from veto_perception.photos.album import Album
from veto_perception.photos.patches import TEXELS, Building
from veto_perception.photos.photo import encoded, jpeg_of, photo_from
from veto_perception.photos.studio import Studio

INSIDE = shapely.box(*scenes.ROOM[0, :2], *scenes.ROOM[1, :2])
GRID = Grid(np.pad(np.zeros((52, 80), np.int8), 4, constant_values=100), 0.05, Pose(-2.2, -1.5))
AHEAD = scenes.camera_at()


def studio_in(folder):
    walls = shapely.orient_polygons(INSIDE.buffer(0.2, join_style="mitre").difference(INSIDE))
    return Studio(Album(folder), Building([walls], GRID))


def finished(studio):
    while studio.backlog:
        studio.work()
    studio.work()
    return studio


def painted(studio):
    """The place and the colour of each texel that has one."""
    places, colours = [np.empty((0, 3))], [np.empty((0, 3))]
    for patch in studio.painter.canvases:
        across, down, _ = patch.lattice(TEXELS)
        pixels = studio.painter.pixels_of(patch)
        places.append((across[None] + down[:, None])[pixels[..., 3] > 0])
        colours.append(pixels[pixels[..., 3] > 0][:, :3])
    return np.vstack(places), np.vstack(colours)


def likeness(studio):
    places, colours = painted(studio)
    return np.corrcoef(np.sin(places @ scenes.WAVES).sum(axis=1), colours[:, 1])[0, 1]


def on_the_far_wall(places, y, z):
    return np.linalg.norm(places - (2.01, y, z), axis=1).min() < 0.02


@pytest.mark.parametrize("has_depth", [True, False], ids=["depth", "an ordinary camera"])
def test_the_pattern_lands_where_it_is(tmp_path, has_depth):
    studio = studio_in(tmp_path)
    studio.add(scenes.photo_at(AHEAD, has_box=False, has_depth=has_depth))
    places, _ = painted(studio)
    assert likeness(studio) > 0.9
    assert on_the_far_wall(places, 0.0, 1.0)
    assert (places[:, 2] < 0.001).any(), "the floor has pictures too"


def test_what_stands_in_front_is_left_out_and_another_view_fills_in(tmp_path):
    studio = studio_in(tmp_path)
    studio.add(scenes.photo_at(AHEAD))
    assert not on_the_far_wall(painted(studio)[0], 0.0, 0.35)
    studio.add(scenes.photo_at(scenes.camera_at(0.2, 1.0, -0.5), 1.0))
    places, colours = painted(studio)
    assert on_the_far_wall(places, 0.1, 0.35)
    assert (colours[:, 2] > colours[:, 0] + 40.0).mean() < 0.001, "the red box is on no wall"


def test_a_person_is_neither_painted_nor_kept(tmp_path):
    photo = scenes.photo_at(AHEAD, has_box=False, has_depth=False, people=[(1.6, 0.0)])
    pixels = cv2.rectangle(photo.pixels().copy(), (68, 0), (92, 100), (0, 0, 255), -1)
    studio = studio_in(tmp_path)
    studio.add(msgspec.structs.replace(photo, jpeg=jpeg_of(pixels)))
    places, colours = painted(studio)
    assert (on_the_far_wall(places, 0, 1), on_the_far_wall(places, 0.9, 1)) == (False, True)
    for kept in (colours, Album(tmp_path).photo(0).pixels().reshape(-1, 3)):
        assert (kept[:, 2] > kept[:, 0] + 60.0).sum() == 0


@pytest.mark.parametrize("order", [1, -1], ids=["first", "last"])
def test_the_sharpest_view_wins_and_the_other_photo_is_not_kept(tmp_path, order):
    sharp = scenes.photo_at(AHEAD, has_box=False)
    smeared = jpeg_of(cv2.blur(sharp.pixels(), (15, 1)))
    turning = msgspec.structs.replace(sharp, jpeg=smeared, turn_rate=6.0, stamp=1.0)
    studio = studio_in(tmp_path)
    for photo in (sharp, turning)[::order]:
        studio.add(photo)
    assert likeness(finished(studio)) > 0.9
    assert [entry.stamp for entry in Album(tmp_path).entries.values()] == [0.0]


def test_pictures_follow_a_loop_closure_and_survive_a_restart(tmp_path):
    drift = Pose(0.0, 0.2, math.radians(3))
    photo = scenes.photo_at(AHEAD, 5.0, has_box=False, has_depth=False)
    rows = (matrix_of(drift) @ AHEAD)[:3].ravel().tolist()
    studio = studio_in(tmp_path)
    studio.add(msgspec.structs.replace(photo, rows=rows))
    assert likeness(studio) < 0.5
    studio.correct({"rosie": np.array([(0.0, *drift.inverse())])})
    assert likeness(finished(studio)) > 0.9
    assert likeness(finished(studio_in(tmp_path))) > 0.9


def test_a_damaged_photo_is_named_and_left_alone(tmp_path):
    studio_in(tmp_path).add(scenes.photo_at(AHEAD))
    (bad := tmp_path / "photos" / "1.photo").write_bytes(b"\x93hello")
    studio = finished(studio_in(tmp_path))
    assert studio.album.problems == [f"{bad}: it is damaged, or no photo."]
    assert (likeness(studio) > 0.9, bad.exists()) == (True, True)


def test_a_photo_with_any_bytes_changed_is_painted_or_refused(tmp_path):
    whole = encoded(scenes.photo_at(AHEAD, hits=np.array([(2.0, 0.0)]), people=[(1.0, 1.0)]))
    chance, studio, refused = np.random.default_rng(1), studio_in(tmp_path), 0
    for _ in range(150):
        data = np.frombuffer(whole, np.uint8).copy()
        data[chance.integers(-120, 240, 2)] = chance.integers(0, 256, 2)
        try:
            studio.add(photo_from(data.tobytes()))
        except FrameError:
            refused += 1
    assert 0 < refused < 150


def test_a_picture_that_claims_to_be_huge_is_refused(tmp_path):
    photo = scenes.photo_at(AHEAD)
    at = photo.jpeg.index(b"\xff\xc0") + 5
    huge = photo.jpeg[:at] + (30_000).to_bytes(2, "big") * 2 + photo.jpeg[at + 4 :]
    with pytest.raises(FrameError, match="pixels"):
        studio_in(tmp_path).add(msgspec.structs.replace(photo, jpeg=huge))
