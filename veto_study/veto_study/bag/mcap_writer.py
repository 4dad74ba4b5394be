"""An MCAP file that is whole at every moment, which the usual writers' files are only once closed.

It always ends in a footer. To add to it, a new footer is first put beyond the room needed, then
the room is filled, and last the old ending becomes a private record, which readers skip. The first
and last writes lie within one disk sector, so they happen wholly or not at all.
"""

import os
import struct
import zlib
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path

from veto_study.bag import records as r
from veto_study.bag.metadata import offered_qos
from veto_study.bag.records import Channel, Entry, record, sized

SECTOR = 512
DATA_END = record(r.DATA_END, bytes(4))
ZSTD = sized(b"zstd")


def _footer(summary_at: int = 0) -> bytes:
    return record(r.FOOTER, struct.pack("<QQI", summary_at, 0, 0)) + r.MAGIC


ENDING = DATA_END + _footer()


class McapWriter:
    """After an OSError the file is as it was, and writing may be tried again."""

    def __init__(self, path: Path) -> None:
        self.counts = Counter[Channel]()
        self.first = self.last = 0
        self._numbers: dict[Channel, int] = {}
        self._chunk_indexes: list[bytes] = []
        library = f"{r.LIBRARY}{r.FORMAT_VERSION}".encode()
        start = r.MAGIC + record(r.HEADER, sized(b"ros2"), sized(library)) + ENDING
        draft = path.with_name(f".{path.name}")
        try:
            draft.write_bytes(start)
            draft.rename(path)
        finally:
            draft.unlink(missing_ok=True)
        self._file = os.open(path, os.O_WRONLY)
        self._size = len(start)

    def add(self, entries: Sequence[Entry]) -> None:
        """One chunk. The entries are in order of time."""
        channels = dict.fromkeys(entry.channel for entry in entries)
        new = [channel for channel in channels if channel not in self._numbers]
        numbers = self._numbers | {c: n for n, c in enumerate(new, len(self._numbers) + 1)}
        described = b"".join(_schema(c, numbers[c]) + _channel(c, numbers[c]) for c in new)
        chunk, indexes, unpacked = _chunk(entries, numbers)
        body = b"".join((described, chunk, *indexes.values(), DATA_END))
        chunk_at = self._append(body) + len(described)

        places, index_at = [], chunk_at + len(chunk)
        for number, index in indexes.items():
            places.append(struct.pack("<HQ", number, index_at))
            index_at += len(index)
        packed = len(chunk) - r.RECORD.size - r.CHUNK_HEAD.size
        self._chunk_indexes.append(
            record(
                r.CHUNK_INDEX,
                struct.pack("<QQQQ", entries[0].time, entries[-1].time, chunk_at, len(chunk)),
                sized(*places),
                struct.pack("<Q8sQQ", index_at - chunk_at - len(chunk), ZSTD, packed, unpacked),
            )
        )
        self._numbers = numbers
        self.first, self.last = self.first if self.counts else entries[0].time, entries[-1].time
        self.counts.update(entry.channel for entry in entries)

    def sync(self) -> None:
        os.fdatasync(self._file)

    def close(self) -> None:
        """Adds the index, by which other programs seek."""
        try:
            summary_at = self._append(DATA_END + self._summary()) + len(DATA_END)
            self._write(_footer(summary_at), self._size - len(_footer()))
            self.sync()
        finally:
            os.close(self._file)

    def _summary(self) -> bytes:
        numbered = self._numbers.items()
        kinds, chunks = len(numbered), len(self._chunk_indexes)
        totals = self.counts.total(), kinds, kinds, 0, 0, chunks, self.first, self.last
        counts = (struct.pack("<HQ", number, self.counts[channel]) for channel, number in numbered)
        return b"".join(
            (
                *(_schema(*pair) for pair in numbered),
                *(_channel(*pair) for pair in numbered),
                record(r.STATISTICS, struct.pack("<QHIIIIQQ", *totals), sized(*counts)),
                *self._chunk_indexes,
            )
        )

    def _append(self, body: bytes) -> int:
        """Returns where it went."""
        footer, ending_at = _footer(), self._size - len(ENDING)
        overhang = (self._size + len(body) + len(footer)) % SECTOR
        body_at = self._size + (len(ENDING) - overhang if 0 < overhang < len(ENDING) else 0)
        try:
            self._write(footer, body_at + len(body))
            self._write(body, body_at)
            self._write(r.RECORD.pack(r.SKIPPED, body_at - ending_at - r.RECORD.size), ending_at)
        except OSError:
            os.ftruncate(self._file, self._size)
            raise
        self._size = body_at + len(body) + len(footer)
        return body_at

    def _write(self, data: bytes, at: int) -> None:
        done = 0
        while done < len(data):
            done += os.pwrite(self._file, memoryview(data)[done:], at + done)


def _schema(channel: Channel, number: int) -> bytes:
    texts = channel.type, "ros2msg", channel.definition
    return record(r.SCHEMA, struct.pack("<H", number), *(sized(text.encode()) for text in texts))


def _channel(channel: Channel, number: int) -> bytes:
    about = sized(sized(b"offered_qos_profiles"), sized(offered_qos(channel).encode()))
    names = sized(channel.topic.encode()), sized(b"cdr")
    return record(r.CHANNEL, struct.pack("<HH", number, number), *names, about)


def _chunk(
    entries: Sequence[Entry], numbers: dict[Channel, int]
) -> tuple[bytes, dict[int, bytes], int]:
    """The chunk, each channel's index of it, and its unpacked size."""
    messages, places = bytearray(), defaultdict[int, bytearray](bytearray)
    for time, channel, data in entries:
        number, length = numbers[channel], r.MESSAGE_HEAD.size - r.RECORD.size + len(data)
        places[number] += struct.pack("<QQ", time, len(messages))
        messages += r.MESSAGE_HEAD.pack(r.MESSAGE, length, number, 0, time, time)
        messages += data
    packed = r.zstd.compress(messages, 1)
    span = entries[0].time, entries[-1].time
    head = r.CHUNK_HEAD.pack(*span, len(messages), zlib.crc32(messages), ZSTD, len(packed))
    indexes = {
        number: record(r.MESSAGE_INDEX, struct.pack("<H", number), sized(bytes(index)))
        for number, index in places.items()
    }
    return record(r.CHUNK, head, packed), indexes, len(messages)
