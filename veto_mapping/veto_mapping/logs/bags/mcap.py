"""The records of an MCAP file."""

import re
import struct
import zlib
from typing import IO

from veto_mapping.logs.bags.storage import (
    MAX_RECORD_BYTES,
    Chunk,
    Message,
    Reading,
    RecordFile,
    channel_of,
    inflated,
)
from veto_mapping.logs.packed import BrokenDataError

MAGIC = b"\x89MCAP0\r\n"
FOOTER, SCHEMA, CHANNEL, MESSAGE, CHUNK, LAST_STANDARD = 2, 3, 4, 5, 6, 15
FIRST_PRIVATE = 0x80
_RECORD = struct.Struct("<BQ")
_FOOTER = struct.Struct("<BQQQI8s")
_MESSAGE = struct.Struct("<HIQQ")
_CHUNK = struct.Struct("<QQQI")
_LIKELY_RECORD = re.compile(
    rb"(?=\x06(?P<size>.{4})\0{4}.{28}(?P<packing>\0{4}|\x03\0{3}lz4|\x04\0{3}zstd)(?P<data>.{8})"
    rb"|\x05[^\0].\0{6}(?P<channel>..).{20}(?:\0\x01\0|\x28\xb5\x2f))",
    re.DOTALL,
)
"""A chunk, or a message that starts as CDR or zstd does."""
_CUT = "the record is cut short"


class McapFile(RecordFile):
    def __init__(self, file: IO[bytes], reading: Reading) -> None:
        super().__init__(file, reading)
        self._types: dict[int, str] = {}

    def _layout(self) -> tuple[int, int | None]:
        self._file.seek(max(self._size - _FOOTER.size, 0))
        op, _, summary, _, _, magic = _FOOTER.unpack(self._file.read().rjust(_FOOTER.size))
        if op != FOOTER or magic != MAGIC:
            return len(MAGIC), None
        self._size -= len(MAGIC)
        return len(MAGIC), min(summary, self._size)

    def _record(self, file: IO[bytes], left: int) -> Message | Chunk | None:
        if left < _RECORD.size:
            raise BrokenDataError(_CUT)
        op, size = _RECORD.unpack(file.read(_RECORD.size))
        if not op or LAST_STANDARD < op < FIRST_PRIVATE or size > MAX_RECORD_BYTES:
            raise BrokenDataError("this is not a record")
        if op != CHUNK and size > left - _RECORD.size:
            raise BrokenDataError(_CUT)
        if op not in (SCHEMA, CHANNEL, MESSAGE, CHUNK):
            file.seek(size, 1)
            return None
        try:
            return self._content(op, file.read(size), size)
        except struct.error:
            raise BrokenDataError(_CUT) from None

    def _content(self, op: int, body: bytes, size: int) -> Message | Chunk | None:
        if op == CHUNK:
            return _chunk(body, size)
        number = int.from_bytes(body[:2], "little")
        if op == SCHEMA:
            self._types.setdefault(number, _text(body, 2)[0])
        elif op == CHANNEL:
            topic, end = _text(body, 4)
            type_name = self._types.get(int.from_bytes(body[2:4], "little"))
            if type_name is not None:
                self._note_channel(number, channel_of(topic, type_name, _text(body, end)[0]))
        elif channel := self._channels.get(number):
            return Message(channel, _MESSAGE.unpack_from(body)[2] * 1e-9, body[_MESSAGE.size :], "")
        return None

    def _find_record(self, window: bytes) -> int | None:
        for found in _LIKELY_RECORD.finditer(window):
            if found["channel"]:
                if int.from_bytes(found["channel"], "little") in self._channels:
                    return found.start()
                continue
            size, data = (int.from_bytes(found[name], "little") for name in ("size", "data"))
            if size == _CHUNK.size + len(found["packing"]) + 8 + data:
                return found.start()
        return None


def _text(body: bytes, start: int) -> tuple[str, int]:
    end = start + 4 + struct.unpack_from("<I", body, start)[0]
    return body[start + 4 : min(end, start + 1000)].decode(errors="replace"), end


def _chunk(body: bytes, size: int) -> Chunk:
    checksum = _CHUNK.unpack_from(body)[3]
    packing, end = _text(body, _CHUNK.size)
    if end + 8 + struct.unpack_from("<Q", body, end)[0] != size:
        raise BrokenDataError("the chunk's header is damaged")
    if packing not in ("", "lz4", "zstd"):
        return Chunk(b"", f"its compression, {packing[:20]!r}, is unknown")
    records, fault = inflated(body[end + 8 :]) if packing else (body[end + 8 :], "")
    if len(body) < size:
        return Chunk(records, "the file is cut short")
    if checksum and zlib.crc32(records) != checksum:
        return Chunk(b"", "the checksum is wrong, so its messages are left out")
    return Chunk(records, fault)
