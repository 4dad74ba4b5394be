"""The scene as the rules see it, and their edits on the way back."""

import math
import secrets
import time
from collections.abc import Iterable
from typing import Any

from veto_common.geometry import wrap_angle
from veto_common.places import BARRIERS, ERASE
from veto_common.ros import topics
from veto_common.ros.node import VetoNode
from veto_common.ros.scene import SceneFollower, SceneNews
from veto_common.scene import MAP, MAX_CHANGES, MAX_NAME, Frame
from veto_msgs import msg
from veto_msgs.srv import EditScene
from veto_rules.cycle import Addition, Entity, Move, Outcome, Placement
from veto_rules.rulebook import Rulebook

EDIT_GAP_S = 0.1
"""Each edit is written to the disk. Moves that come sooner wait, and the newest wins."""
TIMEOUT_S = 5.0
EDITOR = "Rules"


class SceneLink:
    def __init__(self, node: VetoNode, book: Rulebook) -> None:
        self.revision = -1
        """Until the scene has come."""
        self._book = book
        self._nodes: dict[str, Any] = {}
        self._frames: dict[str, Frame] = {}
        self._sizes: dict[str, Any] = {}
        self._fixed = set[str]()
        """Keep-out zones, and whatever holds one. They are part of the gate."""
        self._moves: dict[str, Move] = {}
        self._additions: dict[str, Addition] = {}
        self._under_way: set[str] = set()
        self._pending: Any = None
        self._sent_at = -math.inf
        self._follower = SceneFollower()
        self._whole = node.inbox(topics.SCENE)
        self._changes = node.inbox(topics.SCENE_CHANGES)
        self._editor = node.create_client(EditScene, topics.EDIT_SCENE_SERVICE)

    def listen(self) -> None:
        wholes = self._whole.drain_with_info(raw=True)
        for changes in self._changes.drain():
            self._take_all(self._follower.hear_changes(changes))
        if wholes:
            self._take_all(self._follower.hear_whole(wholes[-1][0]))

    def _take_all(self, news: Iterable[SceneNews]) -> None:
        for scene, is_whole in news:
            if is_whole:
                gone = list(self._nodes.keys() - {node.id for node in scene.nodes})
            else:
                gone = [node.id for node in scene.nodes if not node.kind]
            self._take(scene, gone)

    def edit(self, outcome: Outcome) -> list[str]:
        """Returns what the scene has refused."""
        self._moves |= {move.key: move for move in outcome.moves}
        self._additions |= {addition.name: addition for addition in outcome.additions}
        problems, now = self._settle(), time.monotonic()
        is_free = self._pending is None and now - self._sent_at >= EDIT_GAP_S
        if is_free and (self._moves or self._additions) and self._editor.service_is_ready():
            request = EditScene.Request(action="edit", operator_id=EDITOR, operator_name=EDITOR)
            request.changes = self._next_changes()
            self._pending = self._editor.call_async(request)
            self._sent_at = now
        return problems

    def _next_changes(self) -> list[Any]:
        # An edit is all or nothing, so an addition that may be refused goes alone.
        for name in list(self._additions)[:1]:
            _, asset, placement = self._additions.pop(name)
            names = {"id": f"rule-{secrets.token_hex(6)}", "name": name[:MAX_NAME], "asset": asset}
            node = msg.SceneNode(kind="object", **names, **_relative(placement, MAP))
            return [msg.SceneChange(action="add", node=node)]
        moves = [self._moves.pop(key) for key in list(self._moves)[:MAX_CHANGES]]
        moved = {move.key: move.placement for move in moves}
        self._under_way = set(moved)
        changes = []
        for key, placement, parent in (move for move in moves if move.key not in self._fixed):
            frame = self._frames.get(parent, MAP)
            if above := moved.get(parent):
                frame = frame._replace(
                    x=above.x, y=above.y, z=above.z, yaw=math.radians(above.zrot)
                )
            if key in self._nodes:
                scale = self._frames[key].scale / frame.scale
                node = msg.SceneNode(
                    id=key, parent=parent, scale=scale, **_relative(placement, frame)
                )
                fields = [
                    "position",
                    "yaw",
                    *(["parent", "scale"] if parent != self._nodes[key].parent else []),
                ]
                changes.append(msg.SceneChange(action="set", node=node, fields=fields))
        return changes

    def _settle(self) -> list[str]:
        if self._pending is None:
            return []
        response = self._pending.result()
        is_late = time.monotonic() - self._sent_at > TIMEOUT_S
        if not is_late and (response is None or response.revision > self.revision):
            return []
        self._editor.remove_pending_request(self._pending)
        keys, self._pending, self._under_way = self._under_way, None, set()
        # Whatever the scene made of the edit, the rules now see that.
        for key in keys & self._nodes.keys():
            self._tell(key, anyway=True)
        if response is None:
            return ["The scene does not answer the rules."]
        return [] if response.ok else [f"The scene refuses a rule's edit: {response.reason}"]

    def _take(self, scene: Any, gone: list[str]) -> None:
        self.revision = scene.revision
        self._sizes = {asset.id: asset.size.tolist() for asset in scene.assets}
        nodes = [node for node in scene.nodes if node.kind]
        is_about_zones = any(key in self._fixed for key in (*gone, *(node.id for node in nodes)))
        for key in gone:
            for known in (self._nodes, self._frames, self._moves):
                known.pop(key, None)
            self._book.forget(key)
        for node in nodes:
            self._nodes[node.id] = node
            self._frames[node.id] = self._frames.get(node.parent, MAP).of_child(node)
        keys = dict.fromkeys(node.id for node in nodes)
        if is_about_zones or any(node.kind in (*BARRIERS, ERASE) for node in nodes):
            earlier = self._fixed
            self._fixed = self._holders_of_keep_outs()
            keys |= dict.fromkeys((earlier ^ self._fixed) & self._nodes.keys())
        for key in keys:
            self._tell(key)

    def _holders_of_keep_outs(self) -> set[str]:
        fixed = set()
        for key in (key for key, node in self._nodes.items() if node.kind in (*BARRIERS, ERASE)):
            while key in self._nodes:
                fixed.add(key)
                key = self._nodes[key].parent
        return fixed

    def _tell(self, key: str, anyway: bool = False) -> None:
        # An echo of an older move must not drag back what a rule has moved since.
        if key in self._moves or key in self._under_way:
            return
        node, (x, y, z, yaw, scale, _) = self._nodes[key], self._frames[key]
        depth, width, height = (side * scale for side in self._sizes.get(node.asset, (0, 0, 0)))
        points = [number * scale for number in node.points]
        entity = Entity(
            key,
            node.name,
            node.kind,
            Placement(x, y, z, zrot=math.degrees(yaw)),
            node.parent,
            node.asset,
            (depth, width, height),
            tuple(zip(points[::2], points[1::2], strict=True)),
            key not in self._fixed,
        )
        self._book.tell(entity, anyway)


def _relative(placement: Placement, frame: Frame) -> dict[str, float]:
    dx, dy, dz = (
        (own - at) / frame.scale for own, at in zip(placement[:3], frame[:3], strict=True)
    )
    cos, sin = math.cos(frame.yaw), math.sin(frame.yaw)
    yaw = wrap_angle(math.radians(placement.zrot) - frame.yaw)
    return {"x": cos * dx + sin * dy, "y": cos * dy - sin * dx, "z": dz, "yaw": yaw}
