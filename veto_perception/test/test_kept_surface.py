"""The cameras' surface on the disk."""

import camera_scenes as scenes
import numpy as np
import pytest
from scipy.spatial import KDTree

from veto_perception.devices import choose_backend
from veto_perception.kept_surface import KeptSurface
from veto_perception.volume import Volume, joined

VOXEL_M, MEMORY = 0.04, 20_000_000


def new_volume():
    return Volume(choose_backend("cpu"), VOXEL_M, MEMORY)


@pytest.fixture
def saved(tmp_path):
    volume, kept = new_volume(), KeptSurface(tmp_path, VOXEL_M)
    for pose in scenes.way(6):
        volume.fuse(scenes.frame_at(choose_backend("cpu"), pose), pose, 3.0)
    kept.note(patches := dict(volume.changed()))
    kept.close(volume)
    return joined(patches, VOXEL_M)


def test_it_comes_back_as_it_was(tmp_path, saved):
    volume = new_volume()
    volume.restore(KeptSurface(tmp_path, VOXEL_M).load(volume.capacity))
    again = joined(dict(volume.changed()), VOXEL_M)
    apart, nearest = KDTree(again.points).query(saved.points)
    assert len(again.triangles) == pytest.approx(len(saved.triangles), rel=0.002)
    assert np.percentile(apart, 99.5) < 0.002
    assert np.percentile(np.abs(again.colours[nearest] - saved.colours.astype(int)), 99) <= 1


def test_a_damaged_file_is_named_and_the_others_are_read(tmp_path, saved):
    count = len(KeptSurface(tmp_path, VOXEL_M).load(10_000).blocks)
    file = min(tmp_path.glob("*/*.npz"))
    whole, chance, refused = file.read_bytes(), np.random.default_rng(2), 0
    for _ in range(60):
        data = np.frombuffer(whole, np.uint8).copy()
        data[chance.integers(-300, 300, 2)] = chance.integers(0, 256, 2)
        file.write_bytes(data.tobytes())
        kept = KeptSurface(tmp_path, VOXEL_M)
        found = len(kept.load(10_000).blocks)
        assert (0 < found < count and str(file) in kept.problem) or found == count
        refused += bool(kept.problem)
    assert refused
