"""Rows from the pages of a damaged SQLite file.

SQLite finds rows through a tree whose upper pages are often written last, so it may find nothing
in half a file. The leaves are complete in themselves: https://sqlite.org/fileformat2.html
"""

import struct
from collections.abc import Iterator
from contextlib import suppress
from typing import IO

HEADER_BYTES = 100
TABLE_LEAF = 13
_INTEGER_BYTES = {1: 1, 2: 2, 3: 3, 4: 4, 5: 6, 6: 8, 7: 8}

Value = int | str | bytes | None


class Pages:
    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self.size = file.seek(0, 2)
        file.seek(0)
        header = file.read(HEADER_BYTES).ljust(HEADER_BYTES, b"\0")
        page_size = int.from_bytes(header[16:18])
        self._page_size = 65_536 if page_size == 1 else max(page_size, 512)
        self._usable = self._page_size - header[20]
        self.promised_size = max(int.from_bytes(header[28:32]), 1) * self._page_size

    def rows(self) -> Iterator[tuple[int, list[Value]]]:
        """The id and the values of every whole row of any table, leaves by their first id."""
        leaves = []
        for number in range(2, self.size // self._page_size + 1):
            page = self._page(number)
            if page[0] == TABLE_LEAF:
                with suppress(IndexError):
                    start = _varint(page, int.from_bytes(page[8:10]))[1]
                    leaves.append((_varint(page, start)[0], number))
        for _, number in sorted(leaves):
            page = self._page(number)
            count = min(int.from_bytes(page[3:5]), (len(page) - 8) // 2)
            for start in struct.unpack_from(f">{count}H", page, 8):
                with suppress(IndexError):
                    yield self._row(page, start)

    def _page(self, number: int) -> bytes:
        self._file.seek((number - 1) * self._page_size)
        return self._file.read(self._page_size)

    def _row(self, page: bytes, start: int) -> tuple[int, list[Value]]:
        size, start = _varint(page, start)
        row_id, start = _varint(page, start)
        if size > self.size:
            raise IndexError
        local, most = size, self._usable - 35
        if size > most:
            least = (self._usable - 12) * 32 // 255 - 23
            local = least + (size - least) % (self._usable - 4)
            local = local if local <= most else least
        payload = bytearray(page[start : start + local])
        following = int.from_bytes(page[start + local : start + local + 4])
        while len(payload) < size:
            if not following or len(overflow := self._page(following)) < self._page_size:
                raise IndexError
            payload += overflow[4 : self._usable]
            following = int.from_bytes(overflow[:4])
        return row_id, _values(bytes(payload[:size]))


def _varint(data: bytes, start: int) -> tuple[int, int]:
    value = 0
    for index in range(start, start + 8):
        value = value << 7 | data[index] & 0x7F
        if data[index] < 0x80:
            return value, index + 1
    return value << 8 | data[start + 8], start + 9


def _values(payload: bytes) -> list[Value]:
    header_end, position = _varint(payload, 0)
    start, values = header_end, list[Value]()
    while position < header_end:
        kind, position = _varint(payload, position)
        size = (kind - 12) // 2 if kind >= 12 else _INTEGER_BYTES.get(kind, 0)
        data, start = payload[start : start + size], start + size
        if kind >= 12:
            values.append(data.decode(errors="replace") if kind % 2 else data)
        else:
            values.append(int.from_bytes(data, signed=True) if size else {8: 0, 9: 1}.get(kind))
    if start != len(payload):
        raise IndexError
    return values
