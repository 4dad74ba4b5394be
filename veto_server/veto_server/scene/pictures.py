"""The size of a picture from its header alone, since a small file can unpack to gigabytes."""

import contextlib
import struct

JPEG_FRAMES = set(range(0xC0, 0xD0)) - {0xC4, 0xC8, 0xCC}
MAX_JPEG_SEGMENTS = 1000


def picture_size(data: memoryview) -> tuple[int, ...] | None:
    """Width and height of a PNG, a JPEG or a WebP."""
    head = bytes(data[:32])
    with contextlib.suppress(struct.error):
        if head[:8] == b"\x89PNG\r\n\x1a\n" and head[12:16] == b"IHDR":
            return struct.unpack_from(">II", data, 16)
        if head[:2] == b"\xff\xd8":
            return _jpeg_size(data)
        if head[:4] == b"RIFF" and head[8:12] == b"WEBP":
            return _webp_size(head)
    return None


def _jpeg_size(data: memoryview) -> tuple[int, int] | None:
    at = 2
    for _ in range(MAX_JPEG_SEGMENTS):
        start, marker, length = struct.unpack_from(">BBH", data, at)
        if start != 0xFF or marker < 0xC0 or 0xD0 <= marker <= 0xDA:
            break
        if marker in JPEG_FRAMES:
            height, width = struct.unpack_from(">HH", data, at + 5)
            return width, height
        at += 1 if marker == 0xFF else 2 + length
    return None


def _webp_size(head: bytes) -> tuple[int, int] | None:
    if head[12:16] == b"VP8 ":
        width, height = struct.unpack_from("<HH", head, 26)
        return width & 0x3FFF, height & 0x3FFF
    if head[12:16] == b"VP8L":
        (bits,) = struct.unpack_from("<I", head, 21)
        return (bits & 0x3FFF) + 1, (bits >> 14 & 0x3FFF) + 1
    if head[12:16] == b"VP8X":
        wide, high = struct.unpack_from("<3s3s", head, 24)
        return int.from_bytes(wide, "little") + 1, int.from_bytes(high, "little") + 1
    return None
