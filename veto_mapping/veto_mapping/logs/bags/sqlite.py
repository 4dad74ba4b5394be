"""The messages of a ROS 2 bag's SQLite file."""

import shutil
import sqlite3
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, closing
from pathlib import Path

from veto_mapping.logs.bags.sqlite_pages import Pages
from veto_mapping.logs.bags.storage import Channel, Message, Reading, channel_of
from veto_mapping.logs.packed import BrokenDataError

MAGIC = b"SQLite format 3\0"

Row = tuple[int, Sequence[object]]


def sqlite_messages(path: Path, reading: Reading) -> Iterator[Message]:
    last = 0
    journal = path.with_name(f"{path.name}-wal")
    has_journal = journal.is_file() and journal.stat().st_size > 0
    with ExitStack() as stack:
        if has_journal:
            # An interrupted recorder's newest messages. Merging them writes, so it is on a copy.
            folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="veto-"))
            shutil.copyfile(journal, Path(folder, journal.name))
            path = Path(shutil.copyfile(path, Path(folder, path.name)))
        pages = Pages(stack.enter_context(path.open("rb")))
        if pages.size < pages.promised_size and not has_journal:
            fault = (
                f"at byte {pages.size:,}: the file is cut short of {pages.promised_size:,} bytes"
            )
        else:
            try:
                for last, message in _queried(path, reading, has_journal):  # noqa: B007
                    yield message
                return
            except (sqlite3.Error, UnicodeDecodeError) as error:
                if str(error).startswith("no such table"):
                    raise BrokenDataError(f"this database is not a ROS 2 bag ({error})") from None
                fault = f"after row {last:,}: the database is damaged"
        reading.report(f"{fault}; the messages that are whole were read.")
        channels = _channels(pages.rows(), reading)
        for number, message in _messages(pages.rows(), channels):
            if number > last:
                last = number
                yield message


def _queried(path: Path, reading: Reading, is_copy: bool) -> Iterator[tuple[int, Message]]:
    address = path.absolute().as_uri() + ("" if is_copy else "?mode=ro&immutable=1")
    with closing(sqlite3.connect(address, uri=True)) as database:
        database.text_factory = lambda text: text.decode(errors="replace")
        topics = database.execute("SELECT id, name, type, serialization_format FROM topics")
        channels = _channels(((row[0], row) for row in topics), reading)
        (count,) = database.execute("SELECT max(rowid) FROM messages").fetchone()
        rows = database.execute(
            "SELECT id, topic_id, timestamp, data FROM messages "
            f"WHERE topic_id IN ({','.join(map(str, channels))}) ORDER BY id"
        )
        for number, message in _messages(((row[0], row) for row in rows), channels):
            reading.progress = min(number / max(count or 0, 1), 1.0)
            yield number, message


def _channels(rows: Iterable[Row], reading: Reading) -> dict[int, Channel]:
    channels = {}
    for number, values in rows:
        match values:
            case [int() | None, str(topic), str(type_name), str(encoding), *_] if (
                "/" in type_name and len(type_name) < 200 and isinstance(number, int)
            ):
                if reading.wants(channel := channel_of(topic, type_name, encoding)):
                    channels[number] = channel
    return channels


def _messages(rows: Iterable[Row], channels: dict[int, Channel]) -> Iterator[tuple[int, Message]]:
    for number, values in rows:
        match values:
            case [_, int(topic), int(received), bytes(data)] if topic in channels:
                yield number, Message(channels[topic], received * 1e-9, data, f"in row {number}")
