"""Bags are judged by the `mcap` and `rosbags` readers, which share no code with the writer."""

import errno
import os
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from mcap.reader import NonSeekingReader, make_reader
from rosbags.rosbag2 import Reader

from veto_bags.entries import SECOND, Channel, Entry
from veto_bags.indexed import Bag
from veto_bags.mcap_writer import SECTOR, McapWriter
from veto_bags.replay.node import Cursor
from veto_bags.replay.playhead import Playhead
from veto_bags.writer import BagWriter, Spooler
from veto_common.errors import InputError

STREAM = Channel("/stream", "std_msgs/msg/String", "string data\n", is_reliable=False)
STATE = Channel("/state", "std_msgs/msg/String", "string data\n", is_latched=True)
JOINED = STATE._replace(topic="/joined")


def second(number, size=10):
    noise = random.Random(number)
    entries = [Entry(number * SECOND + n, STREAM, noise.randbytes(size)) for n in range(3)]
    if number % 10 == 0:
        entries += [Entry(entries[-1].time, kind, b"%d" % number) for kind in (STATE, JOINED)]
    return entries


def write(folder, seconds, close=True):
    writer = BagWriter(folder)
    for number in seconds:
        writer.add(second(number))
    if close:
        writer.close()
    return [entry for number in seconds for entry in second(number)]


def plain(entries):
    return sorted((entry.time, entry.channel.topic, entry.data) for entry in entries)


def as_others_read(path):
    found = []
    for open_reader in (make_reader, NonSeekingReader):
        with path.open("rb") as file:
            messages = open_reader(file, validate_crcs=True).iter_messages()
            found.append(sorted((m.log_time, channel.topic, m.data) for _, channel, m in messages))
    assert found[0] == found[1]
    return found[0]


@pytest.mark.parametrize("close", [True, False])
def test_others_read_a_bag_whether_or_not_it_was_closed(tmp_path, close):
    entries = write(tmp_path / "bag", range(10, 35), close)
    path = tmp_path / "bag/bag_0.mcap"
    assert as_others_read(path) == plain(entries)
    with Reader(tmp_path / "bag") as reader:
        assert sorted((t, c.topic, bytes(data)) for c, t, data in reader.messages()) == plain(
            entries
        )
    with path.open("rb") as file:
        summary = make_reader(file).get_summary()
    assert (summary and summary.statistics.message_count) == (len(entries) if close else None)
    bag = Bag(tmp_path / "bag")
    assert (list(bag.entries(bag.channels)), bag.is_closed, bag.damage) == (entries, close, [])


def test_the_file_is_whole_wherever_its_writer_is_killed(tmp_path, monkeypatch):
    """A kill can cut a write short at the end of any sector."""
    path, snapshots, write_at = tmp_path / "bag.mcap", [], os.pwrite

    def one_sector(file, data, at):
        done = write_at(file, data[: SECTOR - at % SECTOR], at)
        snapshots.append((path.read_bytes(), list(written)))
        return done

    writer, written = McapWriter(path), []
    monkeypatch.setattr(os, "pwrite", one_sector)
    for number in range(40):
        writer.add(entries := second(number, size=7 * number))
        written += entries
    writer.close()
    assert len(snapshots) > 150
    for content, kept in snapshots:
        (copy := tmp_path / "copy.mcap").write_bytes(content)
        found, bag = as_others_read(copy), Bag(copy)
        assert found[: len(kept)] == plain(kept)
        assert (plain(bag.entries(bag.channels)), bag.damage) == (found, [])


def test_a_full_disk_costs_only_what_came_meanwhile(tmp_path, monkeypatch, wait_until):
    spooler, write_at = Spooler(tmp_path), os.pwrite

    def no_room(file, data, at):
        if len(data) > 100:
            write_at(file, data[:50], at)
            raise OSError(errno.ENOSPC, "No space left on device")
        return write_at(file, data, at)

    spooler.put(second(1))
    wait_until(lambda: spooler.written, "the first chunk")
    with monkeypatch.context() as patch:
        patch.setattr(os, "pwrite", no_room)
        spooler.put(second(10))
        assert "No space" in wait_until(lambda: spooler.trouble, "the complaint")
        assert as_others_read(next(tmp_path.glob("*.mcap"))) == plain(second(1))
    spooler.put(second(11))
    spooler.close()
    topics = [topic for _, topic, _ in as_others_read(next(tmp_path.glob("*.mcap")))]
    assert (spooler.lost, topics.count("/stream"), topics.count("/state")) == (5, 6, 1)


def test_a_restarted_writer_goes_on_and_a_reader_follows(tmp_path):
    entries = write(tmp_path, range(5), close=False)
    bag = Bag(tmp_path)
    entries += write(tmp_path, range(7, 12))
    bag.catch_up()
    assert list(bag.entries(bag.channels)) == entries
    with Reader(tmp_path) as reader:
        assert reader.message_count == len(list(reader.messages())) == len(entries)


def test_a_jump_reads_only_a_few_chunks_and_knows_what_was_latched(tmp_path, monkeypatch):
    write(tmp_path, range(10, 300))
    bag, unpacked = Bag(tmp_path), []
    file = bag.chunks[0].file
    read = file.entries
    monkeypatch.setattr(file, "entries", lambda *given: unpacked.append(1) or read(*given))
    cursor = Cursor(bag, ["/stream", "/state"], ())
    for moment, state in [(257, b"250"), (43, b"40"), (0, b"10")]:
        entries = cursor.jump(moment * SECOND + 1)
        assert [entry.data for entry in entries if entry.channel == STATE] == [state]
        assert all(e.time <= moment * SECOND + 1 for e in entries if e.channel == STREAM)
    assert len(unpacked) < 15
    cursor.jump(43 * SECOND + 1)
    assert cursor.advance(44 * SECOND) == [second(43)[2], second(44)[0]]
    assert len(Cursor(bag, ["/joined"], ["/joined"]).jump(0)) == 29


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    entries = write(folder := tmp_path_factory.mktemp("whole"), range(10, 16))
    return next(folder.glob("*.mcap")), entries


@settings(max_examples=300)
@given(st.floats(0, 1), st.binary(max_size=12), st.booleans())
def test_damage_loses_messages_but_invents_none(whole, place, junk, is_cut):
    path, entries = whole
    content, at = path.read_bytes(), int(place * path.stat().st_size)
    (damaged := path.with_name(".damaged")).write_bytes(
        content[:at] + junk + (b"" if is_cut else content[at + len(junk) :])
    )
    try:
        bag = Bag(damaged)
    except InputError:
        assert at < 45
    else:
        assert {e.data for e in bag.entries(bag.channels)} <= {e.data for e in entries}


def test_a_newer_bag_is_refused(whole, tmp_path):
    (tmp_path / "new.mcap").write_bytes(whole[0].read_bytes().replace(b"veto bag 3", b"veto bag 4"))
    with pytest.raises(InputError, match=r"version 4.*upgrade"):
        Bag(tmp_path)


def test_the_playhead_pauses_at_the_end_and_plays_again_from_the_start():
    head = Playhead(0.0, speed=4)
    head.duration = 3.0
    head.advance(0.5)
    assert (head.position, head.paused) == (2.0, False)
    head.advance(1.0)
    assert (head.position, head.paused) == (3.0, True)
    head.control("play")
    assert (head.position, head.paused, head.jumps) == (0.0, False, 1)
