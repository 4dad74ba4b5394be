"""Decides what the scene is to gain and lose. What an operator has done always stands."""

import itertools
import math
import secrets
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np

from veto_common.errors import InputError
from veto_common.files import MEGABYTE, read_bytes, write_atomic
from veto_common.geometry import Pose
from veto_perception.kept import OBJECTS, make_folder
from veto_perception.objects.agreement import Candidate, Thing
from veto_perception.objects.placing import Sensed

VERSION = 1
SEEN = "seen"
MAX_OBJECTS = 500
GONE_AFTER = 4
"""This many photos must see through the place of an object that nobody has confirmed."""
SAME_PLACE_M = 0.3


class Standing(NamedTuple):
    """An object of the scene, in the map."""

    name: str
    asset: str
    status: str
    pose: Pose
    z: float
    size: tuple[float, ...]


class Edit(NamedTuple):
    id: str
    name: str = ""
    thing: Thing | None = None
    """Without one, the object is removed."""


class Offer(msgspec.Struct):
    """An object that was once added. If the scene lacks it, an operator has deleted it."""

    kind: str
    x: float
    y: float
    z: float


class _File(msgspec.Struct):
    version: int
    offers: dict[str, Offer] = {}


class Furnisher:
    def __init__(self, folder: Path) -> None:
        """It raises InputError."""
        self._file = folder / OBJECTS
        self._offers = _read(self._file)
        self._ids: dict[Candidate, str] = {}
        self._seen_through = Counter[str]()

    def edits(
        self, agreed: list[Candidate], sensed: Sensed, scene: Mapping[str, Standing]
    ) -> list[Edit]:
        """After one photo. Tell `done` of each that the scene has taken."""
        edits, standing = self._removals(sensed, scene), dict(scene)
        for candidate in agreed:
            thing, key = candidate.thing(), self._ids.get(candidate, "")
            if key in scene and self._is_untouched(key, scene[key]):
                edits.append(Edit(key, scene[key].name, thing))
            elif self._is_news(thing, standing):
                key = self._ids[candidate] = f"seen-{secrets.token_hex(5)}"
                name = _free_name(thing.kind.name, standing)
                standing[key] = Standing(name, thing.kind.asset, SEEN, *thing[1:])
                edits.append(Edit(key, name, thing))
        return edits

    def done(self, edit: Edit) -> None:
        """It raises InputError."""
        if thing := edit.thing:
            self._offers[edit.id] = Offer(thing.kind.name, thing.pose.x, thing.pose.y, thing.z)
        else:
            self._offers.pop(edit.id, None)
        make_folder(self._file.parent)
        write_atomic(self._file, msgspec.json.encode(_File(VERSION, self._offers)))

    def _is_untouched(self, key: str, standing: Standing) -> bool:
        offer = self._offers.get(key)
        is_there = offer and math.dist((offer.x, offer.y), standing.pose[:2]) < 0.001
        return bool(is_there) and standing.status == SEEN

    def _is_news(self, thing: Thing, scene: Mapping[str, Standing]) -> bool:
        reach = SAME_PLACE_M + max(thing.size[:2]) / 4
        # One that was deleted, or moved to where it really is, must not come back.
        for offer in self._offers.values():
            is_near = math.dist((offer.x, offer.y, offer.z), (*thing.pose[:2], thing.z)) < reach
            if is_near and offer.kind == thing.kind.name:
                return False
        for each in scene.values():
            is_level = abs(each.z - thing.z) < 0.3
            within = reach if each.asset == thing.kind.asset else min(thing.size[:2]) / 2
            if is_level and each.pose.distance_to(thing.pose) < within:
                return False
        return sum(bool(each.status) for each in scene.values()) < MAX_OBJECTS

    def _removals(self, sensed: Sensed, scene: Mapping[str, Standing]) -> list[Edit]:
        edits = []
        for key, each in scene.items():
            if each.status == SEEN and key in self._offers and len(each.size) == 3:
                middle = np.array([*each.pose[:2], each.z + each.size[2] / 2])
                self._seen_through[key] += sensed.sees_through(middle, max(each.size) / 2)
                if self._seen_through[key] >= GONE_AFTER:
                    del self._seen_through[key]
                    edits.append(Edit(key))
        return edits


def _free_name(name: str, scene: Mapping[str, Standing]) -> str:
    taken = {each.name for each in scene.values()}
    names = itertools.chain([name], (f"{name} {number}" for number in itertools.count(2)))
    return next(each for each in names if each not in taken)


def _read(path: Path) -> dict[str, Offer]:
    if not path.exists():
        return {}
    try:
        read = msgspec.json.decode(read_bytes(path, 8 * MEGABYTE), type=_File)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise InputError(path, f"it is damaged ({error}); restore it, or delete it.") from None
    if read.version > VERSION:
        raise InputError(path, f"it has version {read.version}, and VETO reads {VERSION}.")
    return read.offers
