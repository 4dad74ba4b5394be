import contextlib

import camera_scenes as scenes
import numpy as np
import pytest
from scipy.spatial import KDTree

from veto_common.geometry import Pose
from veto_mapping.maps.building import Grid
from veto_perception.camera import FrameError, depth_frame, matrix_of
from veto_perception.cuda.backend import NoGpuError
from veto_perception.cuda.emulator import open_emulator
from veto_perception.devices import choose_backend
from veto_perception.live import LiveSurface
from veto_perception.odometry import Odometer
from veto_perception.overhangs import Hull, blank_out, in_the_way
from veto_perception.stereo import Matcher
from veto_perception.volume import LIVELY, Volume, joined

MEMORY = 20_000_000


@pytest.fixture(scope="module")
def cpu():
    return choose_backend("cpu")


@pytest.fixture(scope="module")
def cuda():
    """A real GPU where there is one."""
    with contextlib.suppress(NoGpuError):
        return choose_backend("cuda")
    return open_emulator()


def points_of(live):
    live.step()
    return joined(live.patches, live.volume.voxel).points


def test_stereo_finds_the_depth(cpu):
    truth, _ = scenes.pictures(pose := scenes.camera_at())
    depth = Matcher(cpu).frame(*scenes.eyes(pose), scenes.CAMERA, 0.1).depth
    assert (depth > 0).mean() > 0.7
    assert np.percentile(np.abs(depth / truth - 1)[depth > 0], 85) < 0.04


@pytest.mark.parametrize("baseline", [0.1, 0.3], ids=["64 disparities", "128"])
def test_cuda_matches_as_the_cpu_does(cpu, cuda, baseline):
    pair = scenes.eyes(scenes.camera_at(), baseline)
    ours, theirs = (
        b.download(Matcher(b).frame(*pair, scenes.CAMERA, baseline).depth) for b in (cpu, cuda)
    )
    # The sums for the fraction are added in another order.
    assert ((ours > 0) == (theirs > 0)).all()
    assert np.isclose(theirs, ours, rtol=1e-4).mean() > 0.9995


def test_cuda_tracks_fuses_forgets_and_meshes_as_the_cpu_does(cpu, cuda):
    results = []
    for backend in (cpu, cuda):
        volume, odometer = Volume(backend, 0.04, MEMORY, LIVELY), Odometer(backend)
        for count, pose in enumerate(scenes.way(6)):
            depth, colour = scenes.pictures(pose)
            depth[:, : 10 * count] = 0
            frame = depth_frame(backend, (depth * 1000).astype(np.uint16), colour, scenes.CAMERA)
            volume.fuse(frame, pose, 3.0, forgets=count > 3)
            fix, freed = odometer.track(frame), volume.make_room(0.01 * (count == 0))
            assert len(freed) == 47 * (count == 0)
        results.append((fix.pose, volume.blocks, joined(dict(volume.changed()), 0.04)))
    (pose, blocks, ours), (their_pose, their_blocks, theirs) = results
    np.testing.assert_allclose(their_pose, pose, atol=1e-4)
    assert (their_blocks, len(theirs.triangles)) == pytest.approx(
        (blocks, len(ours.triangles)), rel=0.005
    )
    apart, nearest = KDTree(ours.points).query(theirs.points)
    assert np.percentile(apart, 99.5) < 0.002
    assert np.percentile(np.abs(ours.colours[nearest].astype(int) - theirs.colours), 99) <= 1


def test_the_mesh_lies_on_the_surfaces_faces_the_camera_and_has_their_colour(cpu):
    volume = Volume(cpu, 0.02, MEMORY)
    for pose in scenes.way(8):
        volume.fuse(scenes.frame_at(cpu, pose), pose, 3.0)
    points, colours, triangles = joined(dict(volume.changed()), 0.02)
    assert np.percentile(scenes.off_the_surfaces(points), 97) < 0.01
    a, b, c = points[triangles].transpose(1, 0, 2)
    assert ((np.cross(b - a, c - a) * (pose[:3, 3] - a)).sum(axis=1) > 0).mean() > 0.95
    red, _, blue = colours[scenes.on_the_box(points)].mean(axis=0)
    assert red > 1.5 * blue
    assert not list(volume.changed())


def test_odometry_follows_says_when_it_is_lost_and_goes_on(cpu):
    way = scenes.way(15)
    odometer = Odometer(cpu, way[0])
    for pose in way[:12]:
        fix = odometer.track(scenes.frame_at(cpu, pose))
    assert (fix.lost, np.abs(fix.pose - pose).max() < 0.005) == ("", True)
    elsewhere = odometer.track(scenes.frame_at(cpu, scenes.camera_at(-1, 0.5, 2.0)))
    assert (bool(elsewhere.lost), elsewhere.pose.tolist()) == (True, fix.pose.tolist())
    assert np.abs(odometer.track(scenes.frame_at(cpu, way[13])).pose - way[13]).max() < 0.005


def test_a_blank_wall_gives_no_odometry(cpu):
    odometer, wall = (
        Odometer(cpu),
        depth_frame(cpu, np.full((120, 160), 1500, np.uint16), None, scenes.CAMERA),
    )
    assert [odometer.track(wall).lost for _ in range(2)] == ["", "the view is too plain"]


def test_what_has_moved_away_fades_and_only_changes_are_sent(cpu):
    live, pose = LiveSurface(cpu, 0.04, MEMORY, False), scenes.camera_at()

    def look(has_box, count):
        live.unsent.clear()
        for _ in range(count):
            live.add("rosie", 0.0, scenes.frame_at(cpu, pose, has_box), pose)
        return scenes.on_the_box(points_of(live)).sum()

    assert look(True, 12) > 100
    assert (look(True, 3) > 100, live.unsent) == (True, {})
    assert look(False, 14) == 0
    assert 0 < len(live.unsent) < len(live.patches) / 2
    assert look(True, 4) > 100


def test_past_its_memory_the_oldest_surface_goes(cpu):
    live, frame = LiveSurface(cpu, 0.04, 6_000_000, False), scenes.frame_at(cpu, scenes.camera_at())
    for step in range(20):
        live.add("rosie", 0.0, frame, scenes.camera_at(5e6 + step // 2 * 10))
        live.step()
    xs = points_of(live)[:, 0] - 5e6
    assert (xs.min() > 20, xs.max()) == (True, pytest.approx(92, abs=0.05))
    assert len(live.patches) <= live.volume.blocks <= live.volume.capacity


def test_after_a_loop_closure_the_surface_lines_up_again(cpu):
    live, drift = LiveSurface(cpu, 0.04, MEMORY, True), Pose(0.3, -0.2, 0.1)
    for stamp, yaw in enumerate((0.0, 0.0, 3.0, 3.0)):
        pose = scenes.camera_at(yaw=yaw)
        live.add(
            "rosie", stamp, scenes.frame_at(cpu, pose), matrix_of(drift if yaw else Pose()) @ pose
        )
    assert np.percentile(scenes.off_the_surfaces(points_of(live)), 90) > 0.15
    for _ in range(2):
        live.correct({"rosie": np.array([(-1, 0, 0, 0), (1.5, *drift.inverse())])})
        points = points_of(live)
    assert np.percentile(scenes.off_the_surfaces(points), 95) < 0.02
    assert (points[:, 0].min(), points[:, 0].max(), live.rebuilds) == pytest.approx(
        (-2, 2, 1), abs=0.04
    )


def test_only_what_is_at_a_robots_height_and_off_the_map_is_in_its_way():
    cells = np.zeros((100, 100), np.int8)
    cells[:, 60] = 100
    points = np.array([(1, 1, 0.7), (1, 2, 0.05), (2, 1, 1.5), (2.95, 1, 0.5), (1, 4.5, 0.5)])
    found, walls = in_the_way(points, Hull(Pose(0.5, 1), 0.3, 1.2), Grid(cells, 0.05, Pose()))
    assert (found.tolist(), set(walls[:, 0].round(3))) == ([[1, 1, 0.7]], {3.025})
    assert not len(in_the_way(points, Hull(Pose(0.5, 1), 0.3, 0.4), None)[0])


def test_another_robot_leaves_no_surface(cpu):
    frame = scenes.frame_at(cpu, pose := scenes.camera_at())
    is_box = frame.colour[..., 2] > frame.colour[..., 0]
    blank_out(frame, pose, Hull(Pose(1.2, 0), 0.3, 0.8))
    assert (frame.depth[is_box].any(), (frame.depth > 0).mean() > 0.6) == (False, True)


@pytest.mark.parametrize(
    ("depth", "cause"),
    [
        (np.zeros((120, 160), np.uint16), "no valid depth"),
        (np.full((120, 160), 65535, np.uint16), "no valid depth"),
        (np.full((120, 160), np.nan, np.float32), "no valid depth"),
        (np.ones((60, 90), np.float32), "the depth is 90 x 60 and the colour 160 x 120"),
        (np.ones((120, 160), np.uint8), "16-bit"),
    ],
)
def test_a_bad_frame_is_refused(cpu, depth, cause):
    with pytest.raises(FrameError, match=cause):
        depth_frame(cpu, depth, np.zeros((120, 160, 3), np.uint8), scenes.CAMERA)
