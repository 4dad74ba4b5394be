"""What an operator asks of the nodes."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from veto_common.errors import suggest
from veto_server.scene.nodes import MAX_NAME, Node, SceneError
from veto_server.scene.tree import children_of

MAX_CHANGES = 500
ACTIONS = ("add", "set", "remove")
FIELDS = {
    "parent": ("parent",),
    "name": ("name",),
    "position": ("x", "y", "z"),
    "yaw": ("yaw",),
    "scale": ("scale",),
    "points": ("points",),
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
    children, doomed = children_of(nodes.values()), [node_id]
    while doomed:
        node_id = doomed.pop()
        if nodes.pop(node_id, None):
            doomed += [child.id for child in children[node_id]]
