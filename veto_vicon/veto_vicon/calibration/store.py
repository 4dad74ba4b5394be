"""The file that keeps calibrations between runs."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np

from veto_common.config import Value, load_yaml
from veto_common.errors import InputError
from veto_common.files import write_atomic
from veto_common.geometry import Floats
from veto_vicon.rigid import are_poses

FORMAT_VERSION = 1
MAX_HEADSETS = 100
POSE = ("x", "y", "z", "qx", "qy", "qz", "qw")


class Headset(NamedTuple):
    person: str
    room_from_vicon: Floats
    head_from_markers: Floats


@dataclass
class Kept:
    alignments: dict[str, Floats] = field(default_factory=dict)
    """Vicon's frame in the map, for each map and `origin` that it was measured under."""
    robots: dict[str, Floats] = field(default_factory=dict)
    """base_link in the frame of each subject's markers."""
    headsets: dict[str, Headset] = field(default_factory=dict)


def load(path: Path) -> Kept:
    if not path.exists():
        return Kept()
    # JSON is YAML, and that reader names the line of a mistake.
    top = load_yaml(path, "the calibration file").section(("version", *Kept.__annotations__))
    top.check_version(FORMAT_VERSION)

    def entries(key: str) -> dict[str, Value]:
        return top[key].entries() if key in top else {}

    headsets = {name: each.section(Headset._fields) for name, each in entries("headsets").items()}
    return Kept(
        {name: _pose(value) for name, value in entries("alignments").items()},
        {name: _pose(value) for name, value in entries("robots").items()},
        {
            name: Headset(each["person"].text(), *(_pose(each[key]) for key in Headset._fields[1:]))
            for name, each in headsets.items()
        },
    )


def save(path: Path, kept: Kept) -> None:
    """Of the headsets, the most recently calibrated."""
    headsets = {name: each._asdict() for name, each in list(kept.headsets.items())[-MAX_HEADSETS:]}
    whole = {"version": FORMAT_VERSION, **vars(kept), "headsets": headsets}
    text = json.dumps(
        whole, indent=1, ensure_ascii=False, default=lambda row: row.round(9).tolist()
    )
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(path, f"cannot be written ({error.strerror}).") from None
    write_atomic(path, text.encode())


def _pose(value: Value) -> Floats:
    if not are_poses(pose := np.array(value.numbers(*POSE))):
        raise value.error(f"the last four numbers of {value.name} must be a unit quaternion.")
    return pose
