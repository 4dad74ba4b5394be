"""One operator's undo and redo, which never take away what someone else has done since."""

from collections import deque
from collections.abc import Mapping
from typing import NamedTuple

from veto_server.scene.changes import differing_fields, with_fields
from veto_server.scene.nodes import Node, SceneError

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
