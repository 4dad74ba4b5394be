"""Carries edits to the scene node in the order of their coming, and the scene back."""

import asyncio
import contextlib
import time
from collections.abc import Awaitable, Iterable, Sequence
from typing import Any
from weakref import WeakKeyDictionary

from rclpy.client import Client

from veto_common.ros import topics
from veto_common.ros.node import Inbox
from veto_common.ros.scene import SceneFollower, SceneNews
from veto_msgs import msg
from veto_msgs.srv import EditScene
from veto_teleop_vr.features.scene.copy import SceneCopy
from veto_teleop_vr.features.scene.messages import (
    Asset,
    Change,
    Edit,
    Redo,
    Scene,
    SceneChanges,
    SceneNode,
    Undo,
)
from veto_teleop_vr.server.errors import RequestError
from veto_teleop_vr.server.rate_limit import RateLimit
from veto_teleop_vr.server.services import call
from veto_teleop_vr.server.session import Session
from veto_teleop_vr.server.viewer import Viewer

EDITS_PER_SECOND, EDIT_BURST = 30, 120
TIMEOUT_S = 8.0
MATCHING_S = 0.5
"""From when a new node is seen until its services can be reached."""
SCENE_NODE = "The scene node"


class EditHandler:
    def __init__(self, viewer: Viewer) -> None:
        self.copy = SceneCopy(viewer.hub)
        self._viewer = viewer
        self._service = viewer.node.create_client(EditScene, topics.EDIT_SCENE_SERVICE)
        # One at a time, since a service drops what it has no room for.
        self._turn = asyncio.Lock()
        self._news = asyncio.Event()
        self._writers: set[bytes] = set()
        self._rates = WeakKeyDictionary[Session, RateLimit]()
        self._follower = SceneFollower()
        self._changes = viewer.node.subscribe(topics.SCENE_CHANGES, self._on_changes)
        viewer.node.subscribe(topics.SCENE, self._on_whole, raw=True)
        handle = viewer.hub.handle
        handle(Edit, lambda who, edit: self._edit(who, "edit", edit.changes), "operator")
        handle(Undo, lambda who, _: self._edit(who, "undo"), "operator")
        handle(Redo, lambda who, _: self._edit(who, "redo"), "operator")

    async def remove_asset(self, asset_id: str) -> None:
        change = msg.SceneChange(node=msg.SceneNode(asset=asset_id))
        await self._carry(EditScene.Request(action="remove_asset", changes=[change]))

    async def ask(self, service: Client, request: Any, timeout_s: float) -> Any:
        """The scene node's consent, once the scene that operators get includes the change."""
        try:
            async with asyncio.timeout(timeout_s):
                await self._turn.acquire()
        except TimeoutError:
            raise RequestError(f"{SCENE_NODE} is busy, or does not answer.") from None
        try:
            response = await self._call(service, request, timeout_s)
        except RequestError as silence:
            raise RequestError(
                f"{silence} See whether the change came before repeating it."
            ) from None
        finally:
            self._turn.release()
        if not response.ok:
            raise RequestError(response.reason)
        # The change is on disk, so a scene that fails to come is no reason to say no.
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(TIMEOUT_S):
                while not self.copy.newest or self.copy.newest.revision < response.revision:
                    await self._news.wait()
        return response

    async def _call(self, service: Client, request: Any, timeout_s: float) -> Any:
        """DDS lists a dead node for 20 s, and a request to it would hold up all that follow."""
        if self._has_restarted():
            await asyncio.sleep(MATCHING_S)
        answer = asyncio.ensure_future(call(service, request, SCENE_NODE, timeout_s))
        try:
            while not (await asyncio.wait([answer], timeout=MATCHING_S / 2))[0]:
                if self._has_restarted():
                    await asyncio.wait([answer], timeout=MATCHING_S)
                    if not answer.done():
                        raise RequestError(f"{SCENE_NODE} was restarted.")
            return answer.result()
        finally:
            answer.cancel()

    def _has_restarted(self) -> bool:
        """Since this was last asked."""
        writers = self._viewer.node.get_publishers_info_by_topic(topics.SCENE.name)
        known = self._writers
        self._writers = {bytes(each.endpoint_gid) for each in writers}
        return bool(known and self._writers - known)

    def _edit(
        self, session: Session, action: str, changes: Sequence[Change] = ()
    ) -> Awaitable[None]:
        rate = self._rates.setdefault(session, RateLimit(EDITS_PER_SECOND, EDIT_BURST))
        if not rate.use(time.monotonic()):
            raise RequestError(f"More than {EDITS_PER_SECOND} edits a second.")
        request = EditScene.Request(
            action=action,
            operator_id=session.operator_id,
            operator_name=session.name,
            changes=[*map(_change_message, changes)],
        )
        return self._carry(request)

    async def _carry(self, request: Any) -> None:
        await self.ask(self._service, request, TIMEOUT_S)

    def _on_changes(self, changes: Any) -> None:
        self._pass_on(self._follower.hear_changes(changes))

    def _on_whole(self, data: bytes) -> None:
        # The changes that led to it were sent first. With those, it need not be unpacked.
        for changes in Inbox(self._changes).drain():
            self._on_changes(changes)
        self._pass_on(self._follower.hear_whole(data))

    def _pass_on(self, news: Iterable[SceneNews]) -> None:
        # Converted on ROS's thread, to spare the loop that carries the commands.
        for each in news:
            self._viewer.loop.call_soon_threadsafe(self._show, _scene_event(each))

    def _show(self, event: Scene | SceneChanges) -> None:
        if isinstance(event, Scene):
            self.copy.replace(event)
        else:
            self.copy.change(event)
        self._news.set()
        self._news = asyncio.Event()


def _change_message(change: Change) -> Any:
    node = msg.SceneNode(**{k: getattr(change.node, k) for k in change.node.__struct_fields__})
    # DDS would end the text there, and so change it without a word.
    if "\0" in node.id + node.parent + node.name + node.asset:
        raise RequestError("A name or an id cannot hold control characters.")
    return msg.SceneChange(action=change.action, node=node, fields=change.fields)


def _scene_event(news: SceneNews) -> Scene | SceneChanges:
    scene = news.scene
    nodes = [
        SceneNode(
            *(n.id, n.parent, n.kind, n.name, n.x, n.y, n.z, n.yaw, n.scale, n.asset),
            *(list(n.points), n.status, list(n.size)),
        )
        for n in scene.nodes
        if n.kind
    ]
    assets = [_asset(asset) for asset in scene.assets]
    if news.is_whole:
        return Scene(scene.revision, nodes, assets, scene.can_undo, scene.can_redo)
    removed = [node.id for node in scene.nodes if not node.kind]
    return SceneChanges(scene.revision, removed, nodes, assets, scene.can_undo, scene.can_redo)


def _asset(asset: Any) -> Asset:
    path = f"/assets/{asset.id}.glb" if asset.is_uploaded else ""
    return Asset(asset.id, asset.name, asset.size.tolist(), path)
