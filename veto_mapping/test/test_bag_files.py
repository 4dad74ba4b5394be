"""Bags of every kind, whole and damaged."""

import gzip
import random
import re
import shutil
import sqlite3
import tracemalloc
from contextlib import closing, suppress

import pytest
from made_bags import KINDS, START_S, Bag, data_file, off_the_walls

from veto_common.errors import InputError
from veto_mapping.logs.read import open_log

SCANS = 60


@pytest.fixture(scope="module")
def originals(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bags")
    return {kind: Bag(kind).drive(SCANS).write(folder / kind) for kind in KINDS}


def read(path):
    log = open_log(path)
    return list(log.scans()), log


def numbers(scans):
    return [round((scan.stamp - START_S - 0.05) * 10) for scan in scans]


def altered(originals, kind, folder, change):
    path = folder / "altered"
    path.write_bytes(change(data_file(originals[kind]).read_bytes()))
    return path


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_gives_the_same_scans(originals, kind, tmp_path):
    paths = {originals[kind], altered(originals, kind, tmp_path, bytes)}
    if originals[kind].is_dir():
        paths.add(originals[kind] / "metadata.yaml")
    for path in paths:
        scans, log = read(path)
        assert numbers(scans) == list(range(SCANS))
        assert max(map(off_the_walls, scans)) < 0.002
        assert (log.warnings, log.damage, log.progress) == ([], [], 1)


def test_a_bag_compressed_by_hand(originals, tmp_path):
    assert len(read(altered(originals, "ros1", tmp_path, gzip.compress))[0]) == SCANS


@pytest.mark.parametrize("metadata", [None, "{{{", "listed"])
def test_split_bags_are_read_in_order(tmp_path, metadata):
    whole, folder = Bag("sqlite3").drive(24), tmp_path / "split"
    folder.mkdir()
    for number in range(13):
        part = Bag("sqlite3")
        part.messages = [entry for entry in whole.messages if int(entry[1] * 5) == number]
        data_file(part.write(tmp_path / str(number))).rename(folder / f"run_{number}.db3")
    if metadata == "listed":
        names = ", ".join(f"split/run_{number}.db3" for number in range(14))
        metadata = f"rosbag2_bagfile_information: {{relative_file_paths: [{names}]}}"
    if metadata:
        (folder / "metadata.yaml").write_text(metadata)
    scans, log = read(folder)
    assert numbers(scans) == list(range(24))
    assert max(map(off_the_walls, scans)) < 0.002
    assert len(log.warnings) == (metadata == "{{{")
    missing = ["run_13.db3"] if metadata and "run_13" in metadata else []
    assert [damage.path.name for damage in log.damage] == missing


def test_an_old_bag_without_type_definitions(originals, tmp_path):
    path = altered(originals, "sqlite3", tmp_path, bytes)
    with closing(sqlite3.connect(path)) as database:
        database.executescript(
            "DROP TABLE message_definitions; DROP TABLE schema; DROP TABLE metadata;"
            "ALTER TABLE topics DROP COLUMN type_description_hash;"
        )
    assert len(read(path)[0]) == SCANS


def test_messages_left_in_the_journal_are_read_and_left_alone(originals, tmp_path):
    path, crashed = altered(originals, "sqlite3", tmp_path, bytes), tmp_path / "crashed"
    crashed.mkdir()
    with closing(sqlite3.connect(path)) as database:
        database.executescript(
            "CREATE TABLE late AS SELECT * FROM messages WHERE id > 90;"
            "DELETE FROM messages WHERE id > 90; PRAGMA journal_mode = WAL;"
            "INSERT INTO messages SELECT * FROM late;"
        )
        for name in ("altered", "altered-wal"):
            shutil.copy(tmp_path / name, crashed)
    before = {file: file.read_bytes() for file in crashed.iterdir()}
    assert len(read(crashed)[0]) == SCANS
    assert {file: file.read_bytes() for file in crashed.iterdir()} == before


@pytest.mark.parametrize("kind", [kind for kind in KINDS if not kind.endswith("file")])
def test_a_cut_bag_gives_the_scans_so_far(originals, kind, tmp_path):
    scans, log = read(altered(originals, kind, tmp_path, lambda data: data[: len(data) * 3 // 4]))
    assert SCANS // 2 <= len(scans) < SCANS
    assert numbers(scans) == list(range(len(scans)))
    assert max(map(off_the_walls, scans[:-1])) < 0.002
    (damage,) = log.damage
    assert re.search(r"altered: .*byte [\d,]+: .*cut short", str(damage))


def test_a_cut_compressed_file_gives_the_scans_so_far(tmp_path):
    path = data_file(Bag("sqlite3-file").drive(200, count=720).write(tmp_path / "bag"))
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 3 // 4])
    scans, log = read(path.parent)
    assert 100 < len(scans) < 200
    assert "compressed data is cut short" in log.damage[0].cause


def test_a_cut_database_whose_tree_is_lost(tmp_path):
    """Scans longer than a page, and enough leaves for a third level, which is written late."""
    path = data_file(Bag("sqlite3").drive(700, count=1900, odometry=["tf"]).write(tmp_path / "b"))
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    scans, _ = read(path)
    assert 335 < len(scans) <= 350
    assert max(map(off_the_walls, scans[:-1])) < 0.002


def test_a_ros1_bag_that_was_never_closed(originals, tmp_path):
    def unclosed(data):
        field = data.index(b"index_pos=") + 10
        index = int.from_bytes(data[field : field + 8], "little")
        return data[:field] + bytes(8) + data[field + 8 : index]

    scans, log = read(altered(originals, "ros1-bz2", tmp_path, unclosed))
    assert len(scans) == SCANS
    assert ["no index" in damage.cause for damage in log.damage] == [True]


def test_the_wrong_index_sizes_of_early_recorders_are_no_damage(originals, tmp_path):
    def too_large(data):
        data = bytearray(data)
        for found in re.finditer(rb"op=\x04.{0,40}?count=(.{4})", bytes(data), re.DOTALL):
            size = 20 * int.from_bytes(found[1], "little")
            data[found.end() : found.end() + 4] = size.to_bytes(4, "little")
        return data

    path = altered(originals, "ros1", tmp_path, too_large)
    assert path.read_bytes() != originals["ros1"].read_bytes()
    scans, log = read(path)
    assert (len(scans), log.damage) == (SCANS, [])


@pytest.mark.parametrize("kind", ["ros1", "ros1-bz2", "mcap", "mcap-storage", "sqlite3"])
def test_reading_goes_on_after_a_hole(originals, kind, tmp_path):
    def holed(data):
        start = len(data) // 2 // 4096 * 4096
        return data[:start] + b"\xff" * 8192 + data[start + 8192 :]

    scans, log = read(altered(originals, kind, tmp_path, holed))
    assert SCANS // 2 <= len(scans) < SCANS
    assert numbers(scans) == sorted(set(numbers(scans)))
    assert (numbers(scans)[0], numbers(scans)[-1]) == (0, SCANS - 1)
    assert log.damage


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("kind", ["ros1", "ros1-lz4", "sqlite3", "mcap", "mcap-message"])
def test_any_damage_gives_scans_or_one_sentence(tmp_path, kind):
    whole = data_file(Bag(kind).drive(6, count=20).write(tmp_path / "bag")).read_bytes()
    seeded, path, readable = random.Random(kind), tmp_path / "damaged", 0
    for _ in range(60):
        data = bytearray(whole[: seeded.choice([len(whole), seeded.randrange(len(whole))])])
        for _ in range(seeded.choice([1, 10, 100]) if data else 0):
            data[seeded.randrange(len(data))] = seeded.choice([0, 255, seeded.randrange(256)])
        path.write_bytes(data)
        with suppress(InputError):
            scans, _ = read(path)
            readable += 1
            assert all(abs(sum(scan.odom or ()) + scan.fan.x) < 1e10 for scan in scans)
    assert readable >= 5


def test_memory_does_not_grow_with_the_bag(tmp_path):
    def peak(scans):
        path = Bag("mcap").drive(scans, count=10).write(tmp_path / str(scans))
        tracemalloc.start()
        try:
            assert sum(1 for _ in open_log(path).scans()) == scans
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    peak(10)
    assert peak(500) < peak(100) + 30_000


def test_what_is_not_a_bag_is_named(tmp_path):
    with pytest.raises(InputError, match=r"holds no \.mcap"):
        open_log(tmp_path)
    with closing(sqlite3.connect(tmp_path / "other.db3")) as database:
        database.execute("CREATE TABLE people (name)")
    with pytest.raises(InputError, match="not a ROS 2 bag"):
        read(tmp_path / "other.db3")
