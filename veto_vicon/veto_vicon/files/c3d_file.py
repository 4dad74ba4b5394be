"""The points of a C3D file. Its analog channels are left out."""

import io
import warnings
from pathlib import Path
from typing import Any

import numpy as np

from veto_common.errors import InputError, VetoError
from veto_common.files import read_bytes
from veto_common.movement import MAX_BYTES, MAX_SAMPLES, Movement, checked
from veto_vicon.files.vicon_csv import UNITS

MAGIC = 0x50
MOST_LABELS = 255
"""In one parameter. The rest go on in LABELS2, and so on."""
HIDDEN = -1.0
"""As a point's residual."""


def read_c3d(path: Path) -> Movement:
    if (data := read_bytes(path, MAX_BYTES))[1:2] != bytes([MAGIC]):
        raise InputError(path, "this is not a C3D file.")
    library = _library()
    try:
        with warnings.catch_warnings(action="ignore"):
            reader = library.Reader(io.BytesIO(data))
            count, used = int(reader.frame_count), int(reader.point_used)
            if not 0 < count * used <= MAX_SAMPLES:
                raise InputError(path, f"it must have 1 to {MAX_SAMPLES:,} samples of points.")
            rows = np.array([points[:, :4] for _, points, _ in reader.read_frames()], np.float64)
            names, units = _labels(reader, used), reader.get("POINT:UNITS")
            unit = (units.bytes.decode("latin-1").strip("\0 ").lower() if units else "") or "mm"
            rate, first = float(reader.point_rate), int(reader.first_frame)
    except InputError:
        raise
    except Exception:
        raise InputError(path, "this C3D file is damaged.") from None
    if len(rows) < count:
        raise InputError(path, f"it is cut short, after {len(rows):,} of its {count:,} frames.")
    if unit not in UNITS:
        raise InputError(path, f"the unit '{unit[:20]}' is none of mm, cm and m.")
    positions = np.where(rows[..., 3:] < 0, np.nan, rows[..., :3] * UNITS[unit])
    return checked(Movement(rate, names, positions, first_frame=first), path)


def c3d_bytes(movement: Movement) -> bytes:
    """C3D has no rotations, so a segment becomes its origin."""
    if len(movement.names) > MOST_LABELS:
        raise VetoError(f"VETO writes at most {MOST_LABELS} points to a C3D file.")
    writer = _library().Writer(point_rate=movement.rate, point_scale=-1.0)
    points = np.zeros((*movement.positions.shape[:2], 5), np.float32)
    points[..., :3] = np.nan_to_num(movement.positions / UNITS["mm"])
    points[..., 3] = np.where(np.isnan(movement.positions[..., 0]), HIDDEN, 0.0)
    frames = np.empty((len(points), 2), object)
    for index, frame in enumerate(points):
        frames[index] = frame, np.empty((0, 0), np.float32)
    writer.add_frames(frames)
    writer.set_point_labels(
        [name.encode("ascii", "replace").decode()[:120] for name in movement.names]
    )
    writer.set_start_frame(max(1, movement.first_frame))
    with warnings.catch_warnings(action="ignore"):
        writer.write(output := io.BytesIO())
    return output.getvalue()


def _labels(reader: Any, count: int) -> tuple[str, ...]:
    keys = ("POINT:LABELS", *(f"POINT:LABELS{n}" for n in range(2, count // MOST_LABELS + 2)))
    given = [
        str(text).strip() for key in keys if (own := reader.get(key)) for text in own.string_array
    ]
    return tuple("".join(given[index : index + 1]) or f"Point{index + 1}" for index in range(count))


def _library() -> Any:
    """A robot's own computer does without it."""
    try:
        import c3d
    except ImportError:
        raise VetoError("C3D files need a library: pip install c3d.") from None
    return c3d
