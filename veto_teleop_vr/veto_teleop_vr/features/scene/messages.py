"""The scene that operators edit: objects, zones and goals, in a tree. Tags 80 to 95."""

from typing import Annotated, Literal

import msgspec

from veto_teleop_vr.messages.base import Coordinate, Count, FromClient, FromServer, Name, Record

MAX_ZONE_POINTS = 200
MAX_ASSET_BYTES = 8 * 2**20

NodeKind = Literal[
    "group",
    "object",
    "hazard",
    "keep_out",
    "goal",
    "wall",
    "glass",
    "erase",
    "split",
    "join",
    "room",
]
NodeField = Literal["parent", "name", "position", "yaw", "scale", "points", "status"]
Scale = Annotated[float, msgspec.Meta(ge=0.05, le=20)]


class SceneNode(Record):
    """Its pose and scale are relative to its parent's."""

    id: Name
    """Chosen by whoever adds the node: letters, digits, - and _."""
    parent: Name
    """Empty for the map."""
    kind: NodeKind
    name: Name
    x: Coordinate
    y: Coordinate
    z: Coordinate
    yaw: Coordinate
    scale: Scale
    asset: Name
    """Of an object."""
    points: Annotated[list[Coordinate], msgspec.Meta(max_length=2 * MAX_ZONE_POINTS)]
    """Of a zone or a correction: x, y pairs in the node's own frame."""
    status: Literal["", "seen", "confirmed"] = ""
    """Of an object that the cameras have recognised."""
    size: Annotated[list[Coordinate], msgspec.Meta(max_length=3)] = []  # noqa: RUF012
    """Its depth, width and height as they were measured, in place of its asset's."""


class Change(Record):
    action: Literal["add", "set", "remove"]
    """Removing a node removes all beneath it."""
    node: SceneNode
    fields: list[NodeField]
    """What `set` takes from `node`. For each field, the last edit to reach the server wins."""


class Edit(FromClient, tag=80):
    """All of the changes or none, and one step to undo. The Reply comes once it is on disk."""

    request: Count
    changes: list[Change]


class Undo(FromClient, tag=81):
    """This operator's last edit."""

    request: Count


class Redo(FromClient, tag=82):
    request: Count


class Asset(Record):
    """A thing to place. It stands on z = 0, centred on the origin, with its front to +x."""

    id: str
    name: str
    size: list[float]
    """Along x, y and z."""
    path: str
    """Of a user's .glb, to fetch with the key. Empty for the catalogue, which the page draws."""


class RobotMesh(Record):
    model: str
    path: str


class Scene(FromServer, tag=88):
    """The whole scene. It comes on joining, and from then on SceneChanges keep it up to date."""

    revision: int
    nodes: list[SceneNode]
    """Parents before their children."""
    assets: list[Asset]
    can_undo: list[str]
    """Operators' ids."""
    can_redo: list[str]


class RobotMeshes(FromServer, tag=89):
    """The robot models that bring their own .glb."""

    meshes: list[RobotMesh]


class SceneChanges(FromServer, tag=90):
    """What has changed since the last Scene or SceneChanges. An edit's come before its Reply."""

    revision: int
    removed: list[str]
    """Ids. Remove these first."""
    nodes: list[SceneNode]
    """Those that are new, and those that have changed or lie beneath one that has."""
    assets: list[Asset]
    can_undo: list[str]
    can_redo: list[str]


def apply_changes(nodes: dict[str, SceneNode], changes: SceneChanges) -> None:
    """Updates nodes by id, and keeps parents before their children."""
    for node_id in changes.removed:
        nodes.pop(node_id, None)
    moved_to_end = set()
    for node in changes.nodes:
        old = nodes.get(node.id)
        if old is None or old.parent != node.parent or node.parent in moved_to_end:
            nodes.pop(node.id, None)
            moved_to_end.add(node.id)
        nodes[node.id] = node
