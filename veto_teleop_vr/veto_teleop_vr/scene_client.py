"""Edits the scene from Python."""

import io
import secrets
from collections.abc import Iterable, Sequence

import aiohttp
import msgspec

from veto_teleop_vr import protocol
from veto_teleop_vr.client import Client
from veto_teleop_vr.dialling import LabError, http_session, path_at

EDIT_TIMEOUT_S = 30.0
TRANSFER_TIMEOUT = aiohttp.ClientTimeout(total=180.0)

Corners = Iterable[Sequence[float]]


def adding(
    kind: protocol.NodeKind,
    name: str,
    *,
    node_id: str = "",
    parent: str = "",
    x: float = 0.0,
    y: float = 0.0,
    z: float = 0.0,
    yaw: float = 0.0,
    scale: float = 1.0,
    asset: str = "",
    points: Corners = (),
) -> protocol.Change:
    """A change that adds a node. Without a `node_id`, it gets a random one."""
    flat = [float(number) for corner in points for number in corner]
    node = protocol.SceneNode(
        node_id or secrets.token_hex(6), parent, kind, name, x, y, z, yaw, scale, asset, flat
    )
    return protocol.Change("add", node, [])


def setting(
    node_id: str,
    *,
    parent: str | None = None,
    name: str | None = None,
    position: Sequence[float] | None = None,
    yaw: float | None = None,
    scale: float | None = None,
    points: Corners | None = None,
) -> protocol.Change:
    """A change to the given fields of a node. `position` is x, y and perhaps z."""
    given: dict[protocol.NodeField, object] = {
        "parent": parent,
        "name": name,
        "position": position,
        "yaw": yaw,
        "scale": scale,
        "points": points,
    }
    x, y, z = (0.0, 0.0, 0.0) if position is None else (*position, 0.0)[:3]
    node = adding("group", name or "", node_id=node_id, x=x, y=y, z=z, points=points or ()).node
    node.parent = parent or ""
    node.yaw = yaw or 0.0
    node.scale = 1.0 if scale is None else scale
    return protocol.Change("set", node, [key for key, value in given.items() if value is not None])


def confirming(node_id: str) -> protocol.Change:
    """A change that confirms an object which the cameras have recognised."""
    node = adding("group", "", node_id=node_id).node
    node.status = "confirmed"
    return protocol.Change("set", node, ["status"])


def removing(node_id: str) -> protocol.Change:
    """A change that removes a node, with everything beneath it."""
    return protocol.Change("remove", adding("group", "", node_id=node_id).node, [])


class SceneClient:
    """Each call returns once the change is on the lab's disk, or raises LabError."""

    def __init__(self, lab: Client) -> None:
        self._lab = lab

    async def scene(self) -> protocol.Scene:
        """The whole scene as it is now."""
        return await self._lab.until(lambda: self._lab.newest(protocol.Scene), "the scene")

    async def nodes(self) -> dict[str, protocol.SceneNode]:
        """The scene's nodes, by id."""
        return {node.id: node for node in (await self.scene()).nodes}

    async def edit(self, *changes: protocol.Change) -> None:
        """Make all of the changes or none. Together they are one step to undo."""
        # The lab would hang up on either of these.
        encoded = msgspec.msgpack.encode(protocol.Edit(2**32 - 1, [*changes]))
        if len(encoded) >= protocol.MAX_MESSAGE_BYTES:
            raise LabError(f"an edit must be under {protocol.MAX_MESSAGE_BYTES} bytes; split it.")
        try:
            msgspec.msgpack.decode(encoded, type=protocol.Edit)
        except msgspec.ValidationError as error:
            raise LabError(f"the edit is malformed: {error}.") from None
        await self._lab.request(lambda number: protocol.Edit(number, [*changes]), EDIT_TIMEOUT_S)

    async def undo(self) -> None:
        """Take back your last edit."""
        await self._lab.request(protocol.Undo, EDIT_TIMEOUT_S)

    async def redo(self) -> None:
        """Make the edit again that you last took back."""
        await self._lab.request(protocol.Redo, EDIT_TIMEOUT_S)


async def upload(url: str, name: str, glb: bytes) -> str:
    """Add a model to the scene's assets, and return its id."""
    answer = await _http(url, "POST", "/assets", glb, {"name": name})
    return str(msgspec.json.decode(answer)["id"])


async def download(url: str, path: str) -> bytes:
    """Fetch the .glb at the `path` of an Asset or a RobotMesh."""
    return await _http(url, "GET", path)


async def remove_upload(url: str, asset_id: str) -> None:
    """Remove an uploaded model that no object uses."""
    await _http(url, "DELETE", f"/assets/{asset_id}.glb")


async def _http(
    url: str, method: str, path: str, body: bytes = b"", query: dict[str, str] | None = None
) -> bytes:
    data = io.BytesIO(body) if body else None
    try:
        async with (
            http_session(url) as http,
            http.request(
                method, path_at(url, path), params=query, data=data, timeout=TRANSFER_TIMEOUT
            ) as reply,
        ):
            if not reply.ok:
                raise LabError(await reply.text())
            return await reply.read()
    except (aiohttp.ClientError, OSError) as error:
        raise LabError(f"the lab could not be reached: {error}.") from None
