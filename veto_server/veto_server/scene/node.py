"""The scene node: owns the scene that operators edit, and publishes the robots' own meshes."""

import array
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from veto_common.errors import VetoError
from veto_common.geometry import Pose
from veto_common.health import Health, Level
from veto_common.places import OBJECT
from veto_common.ros import topics
from veto_common.ros.convert import place_message, rows_from, zone_message
from veto_common.ros.node import VetoNode, run_node
from veto_common.ros.topics import SCENE_MARKS
from veto_common.scene import MAX_NAME
from veto_msgs import msg
from veto_msgs.srv import AddAsset, EditScene, GetAsset
from veto_server.scene.anchors import Anchors
from veto_server.scene.changes import Change
from veto_server.scene.editor import Bounds, Editor, Operator
from veto_server.scene.glb import read_glb
from veto_server.scene.nodes import Node, SceneError
from veto_server.scene.scene_file import EMPTY
from veto_server.scene.store import DiskError, Store
from veto_server.scene.tree import Placed, Tree


def change_from(change: Any) -> Change:
    node = change.node
    if len(node.points) % 2:
        raise SceneError("A zone's points are pairs of x and y.")
    points = tuple(zip(node.points[::2], node.points[1::2], strict=True))
    names = node.id, node.kind, node.name, node.parent, node.asset
    pose = node.x, node.y, node.z, node.yaw, node.scale
    return Change(
        change.action, Node(*names, *pose, points, node.status, tuple(node.size)), change.fields
    )


def marks_message(tree: Tree, revision: int) -> Any:
    """Only what bears on the map."""
    places, zones = tree.marks
    return msg.Scene(
        revision=revision,
        zones=[zone_message(zone) for zone in zones],
        places=[place_message(place) for place in places],
    )


class SceneMessages:
    """Between the scene and its ROS messages.

    Keeps the messages of the nodes that have not changed, since they are slow to make.
    """

    def __init__(self) -> None:
        self._made: dict[str, tuple[Placed, Any, Any]] = {}

    def of(self, editor: Editor) -> Any:
        revision, _, tree = editor.contents
        self._made = {key: self._make(placed) for key, placed in tree.placed.items()}
        scene = marks_message(tree, revision)
        scene.nodes = [node for _, node, _ in self._made.values()]
        scene.objects = [in_map for _, _, in_map in self._made.values() if in_map is not None]
        return _with_lists(scene, editor)

    def changes_since(self, earlier: Tree, editor: Editor) -> Any:
        """Only the nodes that are new or have moved in the map. A removed one has only its id."""
        revision, _, tree = editor.contents
        moved = (each for key, each in tree.placed.items() if earlier.placed.get(key) is not each)
        nodes = [self._make(placed)[1] for placed in moved]
        nodes += [msg.SceneNode(id=key) for key in earlier.nodes.keys() - tree.nodes.keys()]
        return _with_lists(msg.Scene(revision=revision, nodes=nodes), editor)

    def _make(self, placed: Placed) -> tuple[Placed, Any, Any]:
        node = placed.node
        made = self._made.get(placed.node.id)
        if made and made[0] is placed:
            return made
        names: dict[str, object] = {
            "id": node.id,
            "kind": node.kind,
            "name": node.name,
            "asset": node.asset,
        }
        names |= {"status": node.status, "size": [float(side) for side in node.size]}
        points = [float(number) for point in node.points for number in point]
        relative = msg.SceneNode(**names, **_pose(node), parent=node.parent, points=points)
        in_map = msg.SceneNode(**names, **_pose(placed.frame)) if node.kind == OBJECT else None
        return placed, relative, in_map


def _with_lists(scene: Any, editor: Editor) -> Any:
    """Adds the short lists, which every message has in full."""
    uploads = editor.contents.uploads
    scene.assets = [
        msg.Asset(id=a.id, name=a.name, size=list(a.size), is_uploaded=a.id in uploads)
        for a in editor.assets.values()
    ]
    scene.can_undo = [who for who, history in editor.histories.items() if history.done]
    scene.can_redo = [who for who, history in editor.histories.items() if history.undone]
    return scene


def _pose(source: Any) -> dict[str, float]:
    return {name: float(getattr(source, name)) for name in ("x", "y", "z", "yaw", "scale")}


NODES_PER_S = 1000
"""The whole scene is for bags and for nodes that start late. Edits wait while it is serialised."""
ZONES_PER_S = 1000
"""Each robot prepares all the zones anew, in the process of its gate."""
CORNERS_A_NODE = 5


class Paced:
    """Publishes at once, but then rests for as long as `publish` returns. What comes up in the
    meantime goes out together."""

    def __init__(self, node: VetoNode, publish: Callable[[], float]) -> None:
        self._publish = publish
        self._rests_until = 0.0
        self._timer = node.every(1.0, self._run)
        self._run()

    def ask(self) -> None:
        if self._timer.is_canceled():
            # Even with no rest left a timer is used, so that the service's reply goes first.
            self._timer.timer_period_ns = max(1, int((self._rests_until - time.monotonic()) * 1e9))
            self._timer.reset()

    def _run(self) -> None:
        self._timer.cancel()
        self._rests_until = self._publish() + time.monotonic()


class SceneNode(VetoNode):
    def __init__(self) -> None:
        super().__init__("scene")
        path = self.setting("file", "", "The scene's file, which the first edit creates")
        meshes = self.list_setting("meshes", [""], "MODEL=FILE for each robot model with a .glb")
        copy = self.setting("copy", "", "Where to keep a copy, as beside a live map's file")
        anchors = self.setting("anchors_file", "", "With it, what is drawn follows a live map")
        if not path:
            raise VetoError("the scene node needs a file: pass --ros-args -p file:=FILE.")
        self._store = Store(Path(path).expanduser())
        self._editor = Editor(self._store)
        self._disk_problem = self._copy_problem = ""
        self._copy = (
            Store(Path(copy)) if copy and Path(copy).resolve() != self._store.path else None
        )
        self._copied = EMPTY
        self.subscribe(topics.WORLD, self._on_world)
        if anchors:
            self._anchors = Anchors(self._editor.contents.tree, Path(anchors))
            self.subscribe(topics.ANCHORS, self._on_anchors)
        self._messages = SceneMessages()
        self._shown: tuple[object, ...] = ()
        self._marks_topic = self.publisher(SCENE_MARKS)
        self._scene_topic = self.publisher(topics.SCENE)
        self._changes_topic = self.publisher(topics.SCENE_CHANGES)
        self._announced = self._editor.contents
        self._marks = Paced(self, self._publish_marks)
        self._scene = Paced(self, self._publish_scene)
        self._mesh_problems = [*filter(None, map(self._publish_mesh, filter(None, meshes)))]
        self.create_service(EditScene, topics.EDIT_SCENE_SERVICE, self._on_edit)
        self.create_service(AddAsset, topics.ADD_ASSET_SERVICE, self._on_add_asset)
        self.create_service(GetAsset, topics.GET_ASSET_SERVICE, self._on_get_asset)

    def health(self) -> Health:
        self._follow_file()
        self._keep_copy()
        revision, uploads, tree = contents = self._editor.contents
        values = {
            "file": self._store.path,
            "revision": revision,
            "nodes": len(tree.nodes),
            "zones": len(tree.zones),
            "models": len(uploads),
        }
        if problem := self._editor.file_problem or self._disk_problem or self._copy_problem:
            return Health(Level.ERROR, problem, values)
        if revision and not self._store.exists:
            return Health(Level.WARN, "the file is gone; the next edit writes it again", values)
        if warnings := [*self._mesh_problems, *self._store.missing_assets(contents)]:
            return Health(Level.WARN, warnings[0], values)
        return Health(Level.OK, f"keeping {self._store.path.name}", values)

    def close(self) -> None:
        self._keep_copy()
        for store in filter(None, (self._store, self._copy)):
            store.close()

    def _keep_copy(self) -> None:
        if self._copy and self._editor.contents is not self._copied:
            try:
                self._copy.save_copy(self._editor.contents, self._store)
                self._copied, self._copy_problem = self._editor.contents, ""
            except VetoError:
                self._copy_problem = f"the saved map lacks the scene: {self._copy.path} is not kept"

    def _on_world(self, world: Any) -> None:
        left, bottom, right, top = world.bounds.tolist()
        self._editor.bounds = Bounds(left, bottom, right, top, world.live)

    def _on_anchors(self, anchors: Any) -> None:
        poses = (Pose(*row) for row in rows_from(anchors.poses, 3).tolist())
        views = dict(zip(anchors.ids, poses, strict=False))
        self._follow_file()
        if moved := self._anchors.follow(self._editor.contents.tree, views):
            try:
                self._editor.move_with_map(moved)
            except SceneError as error:
                self._disk_problem = f"The scene cannot follow the map. {error}"
                return
            self._anchors.note_moved(self._editor.contents.tree, moved)
            self._announce()

    def _follow_file(self) -> None:
        contents, problem = self._editor.contents, self._editor.file_problem
        self._editor.follow_file()
        if self._editor.contents is not contents:
            self._announce()
        if self._editor.file_problem not in ("", problem):
            self.log.error(f"{self._editor.file_problem} The scene stays as it was.")

    def _on_edit(self, request: Any, response: Any) -> Any:
        editor = self._editor
        operator = Operator(request.operator_id[:MAX_NAME], request.operator_name[:MAX_NAME])

        def act() -> None:
            match request.action, request.changes:
                case "edit", changes:
                    editor.edit(operator, [*map(change_from, changes)])
                case "undo", _:
                    editor.undo(operator)
                case "redo", _:
                    editor.redo(operator)
                case "remove_asset", [change]:
                    editor.remove_asset(change.node.asset)
                case _:
                    raise SceneError("The action must be edit, undo, redo or remove_asset.")

        return self._answer(act, response)

    def _on_add_asset(self, request: Any, response: Any) -> Any:
        def act() -> None:
            response.id = self._editor.add_asset(request.name, request.glb.tobytes())

        return self._answer(act, response)

    def _on_get_asset(self, request: Any, response: Any) -> Any:
        try:
            response.glb = array.array("B", self._editor.read_asset(request.id))
        except VetoError as error:
            self.log.warning(str(error), throttle_duration_sec=10)
        return response

    def _answer(self, act: Callable[[], None], response: Any) -> Any:
        try:
            act()
            response.ok, self._disk_problem = True, ""
        except SceneError as error:
            response.reason = str(error)
            if isinstance(error, DiskError) and not self._editor.file_problem:
                self._disk_problem = str(error)
        response.revision = self._editor.contents.revision
        # Even a refusal may have used up a step of the history.
        self._announce()
        return response

    def _announce(self) -> None:
        earlier = self._announced
        self._announced = self._editor.contents
        tree = self._announced.tree
        self._changes_topic.publish(self._messages.changes_since(earlier.tree, self._editor))
        if tree.marks != self._shown:
            self._marks.ask()
        if earlier is not self._announced:
            self._scene.ask()

    def _publish_marks(self) -> float:
        revision, _, tree = self._editor.contents
        self._shown = tree.marks
        self._marks_topic.publish(marks_message(tree, revision))
        self._keep_copy()
        return len(tree.zones) / ZONES_PER_S + _sending_time(len(tree.goals), tree)

    def _publish_scene(self) -> float:
        tree = self._editor.contents.tree
        self._scene_topic.publish(self._messages.of(self._editor))
        return _sending_time(len(tree.nodes), tree)

    def _publish_mesh(self, setting: str) -> str:
        """What is wrong with it, which must not keep the zones from the robots."""
        model, _, path = setting.partition("=")
        try:
            glb = array.array("B", read_glb(Path(path).expanduser()))
        except VetoError as error:
            self.log.warning(str(error))
            return str(error)
        # A latched publisher keeps only its last message.
        self.publisher(topics.ROBOT_MESHES).publish(msg.RobotMesh(model=model, glb=glb))
        return ""


def _sending_time(nodes: int, tree: Tree) -> float:
    corners = sum(len(zone.points) for zone in tree.zones)
    return (nodes + corners / CORNERS_A_NODE) / NODES_PER_S


def main() -> int:
    return run_node(SceneNode)
