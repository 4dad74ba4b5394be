"""Keeps CLIPS's NODE instances in step with the lab, and notes what rules do to them."""

import contextlib
import itertools
import math
import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from clips import CLIPSError, InstanceName, Symbol

from veto_common.places import HAZARD, KEEP_OUT
from veto_rules.cycle import HAND, HEAD, PERSON, ROBOT, Addition, Entity, Move, Placement

CLASSES = {
    HAZARD: "ZONE",
    KEEP_OUT: "ZONE",
    "goal": "GOAL",
    ROBOT: "ROBOT",
    HEAD: "HEAD",
    HAND: "HAND",
    PERSON: "SEEN-PERSON",
}
NOBODY = "nil"
SAME = 1e-6
FARTHEST = 1e6


class RuleError(Exception):
    """A rule has called one of VETO's functions wrongly."""


@dataclass
class MirroredNode:
    entity: Entity
    name: str
    index: int
    instance: Any


class Mirror:
    def __init__(self, environment: Any, spellings: Mapping[str, str]) -> None:
        self.twins: dict[str, MirroredNode] = {}
        """By key."""
        self._environment = environment
        self._spellings = spellings
        self._by_name: dict[str, MirroredNode] = {}
        self._names: dict[int, str] = {}
        """By index, with those of instances that only CLIPS has."""
        self._children: defaultdict[str, dict[str, None]] = defaultdict(dict)
        self._written: dict[str, tuple[str, tuple[Any, ...]]] = {}
        self._offered: set[str] = set()
        self._indexes = itertools.count(1)
        environment.define_function(self._indexes.__next__, "veto-next-index")
        environment.define_function(self._on_moved, "veto-moved")
        environment.define_function(lambda node: InstanceName(self.name_of(node)), "veto-find")

    def show(self, changed: list[Entity], gone: list[str]) -> None:
        """Parents come before their children."""
        families: set[str] = set()
        for key in gone:
            self._remove(key, families)
        for entity in changed:
            twin = self.twins.get(entity.key)
            if twin and (twin.entity.name, twin.entity.asset) == (entity.name, entity.asset):
                try:
                    self._update(twin, entity, families)
                    continue
                except CLIPSError:
                    pass  # A rule has deleted it.
            self._remove(entity.key, families)
            self._add(entity, families)
        for key in families & self.twins.keys():
            self._list_children(self.twins[key])

    def take_writes(self, undo: bool) -> tuple[list[Move], list[Addition], list[str]]:
        """What rules have done since the last call, and the names of what they may not move."""
        moves, additions, refused = [], [], []
        written, self._written = self._written, {}
        families: set[str] = set()
        for name, (parent, numbers) in written.items():
            is_sound = all(isinstance(n, int | float) and abs(n) < FARTHEST for n in numbers)
            placement = Placement(*map(float, numbers)) if is_sound else None
            if not (twin := self._by_name.get(name)):
                if placement and not undo and (asset := self._asset_wanted_by(name)):
                    additions.append(Addition(name, asset, placement))
            elif undo or not placement or not twin.entity.is_movable:
                if not undo:
                    refused.append(name)
                self._write(
                    twin,
                    {**twin.entity.placement._asdict(), "parent": self._parent_of(twin.entity)},
                )
            else:
                above = self._by_name[parent].entity.key if parent in self._by_name else ""
                self._rehome(twin.entity.key, twin.entity.parent, above, families)
                twin.entity = twin.entity._replace(placement=placement, parent=above)
                moves.append(Move(twin.entity.key, placement, above))
        for key in families & self.twins.keys():
            self._list_children(self.twins[key])
        return moves, additions, refused

    def instance_named(self, name: str) -> Any:
        """clipspy's find_instance misses an instance whose name is also a symbol, as RABBIT is."""
        found = self._environment.call("veto-instance", InstanceName(name))
        if isinstance(found, str):
            raise LookupError(name)
        return found

    def name_of(self, node: Any) -> str:
        """A rule may give a node's index, its instance, or its name."""
        if isinstance(node, int):
            name = self._names.get(node)
        elif isinstance(node, str):
            name = str(node) if isinstance(node, InstanceName) else self._spelt(node)
        else:
            name = getattr(node, "name", None)
        if name is None:
            raise RuleError(f"there is no node {node}.")
        return str(name)

    def entity_of(self, node: Any) -> Entity:
        """With the placement that it has in CLIPS just now."""
        name = self.name_of(node)
        try:
            instance = self.instance_named(name)
            placement = Placement(*(float(instance[slot]) for slot in Placement._fields))
        except (LookupError, CLIPSError, ValueError, TypeError):
            raise RuleError(f"[{name}] is no node with a position.") from None
        if twin := self._by_name.get(name):
            return twin.entity._replace(placement=placement)
        return Entity("", name, "", placement)

    def _on_moved(self, index: int, name: str, parent: object, *numbers: Any) -> None:
        name = self._names[index] = str(name)
        twin = self._by_name.get(name)
        is_as_shown = twin and numbers == twin.entity.placement
        if is_as_shown and twin and parent == self._parent_of(twin.entity):
            self._written.pop(name, None)
        else:
            self._written[name] = str(parent), numbers

    def _asset_wanted_by(self, name: str) -> str:
        """An instance that names an asset is added to the scene, once."""
        try:
            asset = str(self.instance_named(name)["asset"])
        except (LookupError, CLIPSError):
            return ""
        if asset == NOBODY or name in self._offered:
            return ""
        self._offered.add(name)
        return asset

    def _add(self, entity: Entity, families: set[str]) -> None:
        name = first = self._spelt(entity.name or entity.asset or entity.kind)
        for number in itertools.count(2):
            if name not in self._by_name and name != "CLOCK":
                break
            name = self._spelt(f"{first}-{number}")
        slots: dict[str, Any] = {**entity.placement._asdict(), **_details(entity.details)}
        slots |= {"label": entity.name, "kind": Symbol(entity.kind)}
        slots |= {"asset": Symbol(entity.asset or NOBODY), "parent": self._parent_of(entity)}
        try:
            instance = self.instance_named(name)
            own = {slot.name for slot in instance.instance_class.slots(True)}
            instance.modify_slots(**{slot: slots[slot] for slot in own & slots.keys()})
        except LookupError:
            instance = self._class_for(entity).make_instance(name, **slots)
        twin = MirroredNode(entity, name, instance["node-index"], instance)
        self.twins[entity.key] = self._by_name[name] = twin
        self._names[twin.index] = name
        self._offered.add(name)
        self._written.pop(name, None)
        self._rehome(entity.key, "", entity.parent, families)
        if children := self._children.get(entity.key):
            families.add(entity.key)
            for child in children.keys() & self.twins.keys():
                self._write(self.twins[child], {"parent": InstanceName(name)})

    def _update(self, twin: MirroredNode, entity: Entity, families: set[str]) -> None:
        """Writing a value that has not changed would wake rules for nothing."""
        old = twin.entity
        slots = dict[str, Any]()
        shown = []
        for slot, before, now in zip(
            Placement._fields, old.placement, entity.placement, strict=True
        ):
            # The scene has only one rotation; the other two live in CLIPS alone.
            is_kept = entity.is_movable and slot in ("xrot", "yrot")
            is_turn = slot == "zrot" and abs(math.remainder(now - before, 360)) < SAME
            if not (is_kept or is_turn) and abs(now - before) >= SAME:
                slots[slot] = now
            shown.append(slots.get(slot, before))
        if entity.details != old.details:
            slots |= _details(tuple(set(entity.details) - set(old.details)))
        if entity.parent != old.parent:
            slots["parent"] = self._parent_of(entity)
            self._rehome(entity.key, old.parent, entity.parent, families)
        twin.entity = entity._replace(placement=Placement(*shown))
        if slots:
            twin.instance.modify_slots(**slots)

    def _remove(self, key: str, families: set[str]) -> None:
        if twin := self.twins.pop(key, None):
            del self._by_name[twin.name]
            self._names.pop(twin.index, None)
            self._rehome(key, twin.entity.parent, "", families)
            with contextlib.suppress(CLIPSError):
                twin.instance.delete()

    def _rehome(self, key: str, old: str, new: str, families: set[str]) -> None:
        if old != new:
            self._children[old].pop(key, None)
            if not self._children[old]:
                del self._children[old]
            if new:
                self._children[new][key] = None
            families |= {old, new}

    def _list_children(self, twin: MirroredNode) -> None:
        keys = self._children.get(twin.entity.key, {})
        names = [InstanceName(self.twins[key].name) for key in keys if key in self.twins]
        self._write(twin, {"children": names})

    def _write(self, twin: MirroredNode, slots: dict[str, Any]) -> None:
        with contextlib.suppress(CLIPSError):
            twin.instance.modify_slots(**slots)

    def _parent_of(self, entity: Entity) -> Any:
        parent = self.twins.get(entity.parent)
        return InstanceName(parent.name if parent else NOBODY)

    def _class_for(self, entity: Entity) -> Any:
        """The user's own, if one is named as its asset or as the first word of its name."""
        usual = self._environment.find_class(CLASSES.get(entity.kind, "NODE"))
        for word in (*re.findall(r"\w+", entity.name)[:1], entity.asset):
            for spelling in dict.fromkeys((word.upper(), word, word.lower())) if word else ():
                with contextlib.suppress(LookupError):
                    own = self._environment.find_class(spelling)
                    if (
                        own.subclass(usual)
                        and own.name not in CLASSES.values()
                        and not own.abstract
                    ):
                        return own
        return usual

    def _spelt(self, label: str) -> str:
        name = re.sub(r"[^\w-]+", "-", label).strip("-").upper() or "NODE"
        return self._spellings.get(name, name)


def _details(details: tuple[tuple[str, Any], ...]) -> dict[str, Any]:
    return {slot: Symbol(value) if slot == "side" else value for slot, value in details}
