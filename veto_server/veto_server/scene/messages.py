"""Between the scene and its ROS messages."""

from typing import Any

from veto_common.ros.convert import place_message, zone_message
from veto_msgs import msg
from veto_server.scene.changes import Change
from veto_server.scene.editor import Editor
from veto_server.scene.nodes import OBJECT, Node, SceneError
from veto_server.scene.tree import Placed, Tree


def change_from(change: Any) -> Change:
    node = change.node
    if len(node.points) % 2:
        raise SceneError("A zone's points are pairs of x and y.")
    points = tuple(zip(node.points[::2], node.points[1::2], strict=True))
    names = node.id, node.kind, node.name, node.parent, node.asset
    pose = node.x, node.y, node.z, node.yaw, node.scale
    return Change(change.action, Node(*names, *pose, points), change.fields)


def marks_message(tree: Tree, revision: int) -> Any:
    """Only the zones and the goals."""
    return msg.Scene(
        revision=revision,
        zones=[zone_message(zone) for zone in tree.zones],
        places=[place_message(goal) for goal in tree.goals],
    )


class SceneMessages:
    """Keeps the messages of the nodes that have not changed, since they are slow to make."""

    def __init__(self) -> None:
        self._made: dict[str, tuple[Placed, Any, Any]] = {}

    def of(self, editor: Editor) -> Any:
        revision, _, tree = editor.contents
        self._made = {key: self._make(placed) for key, placed in tree.placed.items()}
        scene = marks_message(tree, revision)
        scene.nodes = [node for _, node, _ in self._made.values()]
        scene.objects = [in_map for _, _, in_map in self._made.values() if in_map is not None]
        scene.assets = _assets(editor)
        scene.can_undo = [who for who, history in editor.histories.items() if history.done]
        scene.can_redo = [who for who, history in editor.histories.items() if history.undone]
        return scene

    def changes_since(self, earlier: Tree, editor: Editor) -> Any:
        """Only the nodes that are new or have moved in the map. A removed one has only its id."""
        revision, _, tree = editor.contents
        moved = (each for key, each in tree.placed.items() if earlier.placed.get(key) is not each)
        nodes = [self._make(placed)[1] for placed in moved]
        nodes += [msg.SceneNode(id=key) for key in earlier.nodes.keys() - tree.nodes.keys()]
        return msg.Scene(revision=revision, nodes=nodes, assets=_assets(editor))

    def _make(self, placed: Placed) -> tuple[Placed, Any, Any]:
        node, made = placed.node, self._made.get(placed.node.id)
        if made and made[0] is placed:
            return made
        names = {"id": node.id, "kind": node.kind, "name": node.name, "asset": node.asset}
        points = [float(number) for point in node.points for number in point]
        relative = msg.SceneNode(**names, **_pose(node), parent=node.parent, points=points)
        in_map = msg.SceneNode(**names, **_pose(placed.frame)) if node.kind == OBJECT else None
        return placed, relative, in_map


def _assets(editor: Editor) -> list[Any]:
    uploads = editor.contents.uploads
    return [
        msg.Asset(id=a.id, name=a.name, size=list(a.size), is_uploaded=a.id in uploads)
        for a in editor.assets.values()
    ]


def _pose(source: Any) -> dict[str, float]:
    return {name: float(getattr(source, name)) for name in ("x", "y", "z", "yaw", "scale")}
