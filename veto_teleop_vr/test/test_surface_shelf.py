from hypothesis import given
from hypothesis import strategies as st

from veto_common.surface_blocks import HEAD, split_blocks
from veto_teleop_vr.features.surfaces.cache import SurfaceCache, SurfaceFeed


def block(x, fill=1, vertices=5000):
    return HEAD.pack(x, 0, 0, vertices, 0) + bytes([fill]) * 6 * vertices


def update(cache, epoch, sequence, voxel, blocks):
    return cache.update(epoch, sequence, voxel, dict(split_blocks(blocks)))


def test_a_slow_client_gets_the_newest_and_nearest_first():
    cache = SurfaceCache()
    update(cache, 7, 0, 0.04, block(0) + block(80) + block(160))
    cache.feeds.add(feed := SurfaceFeed(cache))
    update(cache, 7, 1, 0.04, block(160, 2))
    first = feed.next_batch(60, 0)
    assert (first.afresh, first.blocks, first.waiting) == (True, block(160, 2) + block(80), 1)
    update(cache, 7, 2, 0.04, block(80, vertices=0))
    assert feed.next_batch(0, 0).blocks == block(0) + block(80, vertices=0)
    assert feed.next_batch(0, 0) is None


def test_after_a_gap_it_waits_for_a_new_epoch():
    cache = SurfaceCache()
    taken = [
        update(cache, *at, 0.04, block(at[1])) for at in ((7, 4), (8, 0), (8, 2), (9, 0), (9, 1))
    ]
    assert (taken, list(cache.blocks)) == ([False, True, False, True, True], [(0, 0, 0), (1, 0, 0)])


@given(st.binary(max_size=80))
def test_blocks_are_never_cut_short(data):
    for _, packed in split_blocks(data):
        assert (
            len(packed)
            == HEAD.size + 6 * HEAD.unpack_from(packed)[3] + 8 * HEAD.unpack_from(packed)[4]
        )
