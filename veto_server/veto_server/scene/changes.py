"""What an operator asks of the nodes."""

from collections import deque
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from veto_common.errors import suggest
from veto_common.scene import MAX_CHANGES, MAX_NAME
from veto_server.scene.nodes import Node, SceneError
from veto_server.scene.tree import children_of

ACTIONS = ("add", "set", "remove")
FIELDS = {
    "parent": ("parent",),
    "name": ("name",),
    "position": ("x", "y", "z"),
    "yaw": ("yaw",),
    "scale": ("scale",),
    "points": ("points",),
    "status": ("status",),
}


class Change(NamedTuple):
    action: str
    node: Node
    fields: Sequence[str] = ()
    """What `set` takes from `node`."""


class GoneError(SceneError):
    """A change is to a node that the scene does not have."""


def changed(before: Mapping[str, Node], changes: Sequence[Change]) -> dict[str, Node]:
    """The nodes after the changes, in turn. Whether they still make a tree is not checked."""
    if len(changes) > MAX_CHANGES:
        raise SceneError(f"An edit holds at most {MAX_CHANGES} changes.")
    nodes = dict(before)
    for action, node, fields in changes:
        if action not in ACTIONS:
            raise SceneError(f"That is no change; {suggest(action[:MAX_NAME], ACTIONS)}")
        if action == "add":
            if node.id in nodes:
                raise SceneError(f"The scene has a node with the id '{node.id}' already.")
            nodes[node.id] = node
        elif node.id in nodes and action == "set":
            nodes[node.id] = with_fields(nodes[node.id], node, fields)
        elif node.id in nodes:
            _remove(nodes, node.id)
        # An edit may remove a group and then what was in it.
        elif action == "set" or node.id not in before:
            raise GoneError("That node is not in the scene; it may have been removed.", node.id)
    return nodes


def with_fields(node: Node, source: Node, fields: Sequence[str]) -> Node:
    for field in fields:
        if field not in FIELDS:
            raise SceneError(f"That field cannot be set; {suggest(field[:MAX_NAME], FIELDS)}")
    return replace(node, **{name: getattr(source, name) for f in fields for name in FIELDS[f]})


def differing_fields(one: Node, other: Node) -> set[str]:
    return {field for field in FIELDS if with_fields(one, other, [field]) != one}


def _remove(nodes: dict[str, Node], node_id: str) -> None:
    children = children_of(nodes.values())
    doomed = [node_id]
    while doomed:
        node_id = doomed.pop()
        if nodes.pop(node_id, None):
            doomed += [child.id for child in children[node_id]]


# One operator's undo and redo, which never take away what someone else has done since.

MAX_STEPS = 200
RELATIVE_FIELDS = {"position", "yaw", "scale"}


class Difference(NamedTuple):
    before: Node | None
    after: Node | None


Step = dict[str, Difference]


class ConflictError(SceneError):
    """Its text names a node that is no longer as a step left it."""


class History:
    def __init__(self) -> None:
        self.done: deque[Step] = deque(maxlen=MAX_STEPS)
        self.undone: deque[Step] = deque(maxlen=MAX_STEPS)


def step_between(before: Mapping[str, Node], after: Mapping[str, Node]) -> Step:
    pairs = ((key, before.get(key), after.get(key)) for key in {**before, **after})
    return {key: Difference(old, new) for key, old, new in pairs if old is not new and old != new}


def reverted(now: Mapping[str, Node], step: Step) -> dict[str, Node]:
    """The nodes with `step` taken back, field by field. Nodes that are gone stay gone."""
    nodes = dict(now)
    for key, (before, after) in step.items():
        present = now.get(key)
        if before and not after and not present:
            nodes[key] = before
        elif present and after and not before and present == after:
            del nodes[key]
        elif present and before and after and (fields := _untouched(present, before, after)):
            nodes[key] = with_fields(present, before, fields)
        elif present:
            raise ConflictError(present.label, key)
    for node in now.values():
        if node.id in nodes and node.parent and nodes[node.id].parent == node.parent not in nodes:
            raise ConflictError(node.label, node.id)
    if nodes == now:
        key, (before, after) = next(iter(step.items()))
        raise ConflictError(next(node.label for node in (after, before) if node), key)
    return nodes


def _untouched(present: Node, before: Node, after: Node) -> list[str]:
    """The fields that a step set, unless any has changed or taken on another meaning since."""
    own = differing_fields(before, after)
    watched = set(own)
    if own & RELATIVE_FIELDS:
        watched.add("parent")
    if "parent" in own:
        watched |= RELATIVE_FIELDS
    is_same_thing = (before.kind, before.asset) == (present.kind, present.asset)
    return [*own] if is_same_thing and not watched & differing_fields(after, present) else []
