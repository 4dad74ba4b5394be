"""The building, from the map server; and saving a live map."""

from typing import Any

from std_srvs.srv import Trigger

from veto_common.ros import topics
from veto_msgs import msg
from veto_teleop_vr import events, protocol
from veto_teleop_vr.level_desk import LevelDesk, LevelFile
from veto_teleop_vr.refusal import RequestError
from veto_teleop_vr.session import Session
from veto_teleop_vr.viewer import Viewer, call

SAVE_PATIENCE_S = 60.0


def install(viewer: Viewer) -> LevelDesk:
    requests = viewer.node.publisher(topics.TILE_REQUESTS)
    desk = LevelDesk(
        viewer.hub,
        viewer.server,
        lambda keys: requests.publish(msg.TileRequest(keys=[n for key in keys for n in key])),
    )

    def on_level(level: Any) -> None:
        viewer.loop.call_soon_threadsafe(desk.set_level, LevelFile(level.glb.tobytes()))

    viewer.node.subscribe(topics.LEVEL, on_level)
    viewer.subscribe(topics.WORLD, lambda world: desk.set_world(events.from_world(world)))
    viewer.subscribe(topics.ROOMS, lambda rooms: viewer.hub.post([events.from_rooms(rooms)]))
    viewer.subscribe(topics.TILES, lambda update: desk.set_tiles(*events.from_tile_update(update)))
    viewer.subscribe(topics.TILE_TEXTURES, lambda jpeg: desk.set_tile_textures(jpeg.data.tobytes()))
    viewer.hub.handle(protocol.SaveMap, MapSaver(viewer).save, "operator")
    return desk


class MapSaver:
    def __init__(self, viewer: Viewer) -> None:
        self._mapper = viewer.node.create_client(Trigger, topics.SAVE_MAP_SERVICE)
        self._is_saving = False

    async def save(self, _session: Session, _request: protocol.SaveMap) -> str:
        if not self._mapper.service_is_ready():
            raise RequestError("VETO's mapper is not running. Save the map where it is made.")
        if self._is_saving:
            raise RequestError("The map is being saved already.")
        self._is_saving = True
        try:
            response = await call(self._mapper, Trigger.Request(), "The mapper", SAVE_PATIENCE_S)
        finally:
            self._is_saving = False
        if not response.success:
            raise RequestError(response.message)
        return str(response.message)
