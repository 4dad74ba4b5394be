"""The viewer node: ROS on the main thread, and the operators' server on another."""

import asyncio
import contextlib
import threading
import time
from pathlib import Path
from typing import Any

from ament_index_python.packages import get_package_share_path

from veto_common.errors import InputError
from veto_common.files import read_text
from veto_common.health import Health, Level
from veto_common.ros import topics
from veto_common.ros.node import VetoNode, run_node
from veto_teleop_vr import address, events
from veto_teleop_vr.hub import Hub
from veto_teleop_vr.server import ViewerServer
from veto_teleop_vr.uplink import RosUplink

KEY_LENGTHS = range(16, 257)


class ViewerNode(VetoNode):
    def __init__(self) -> None:
        super().__init__("viewer")
        host = self.setting("host", address.DEFAULT_HOST, "The loopback address to serve on")
        port = self.setting("port", address.DEFAULT_PORT, "The port of the page and the socket")
        # The key itself is no parameter, since anyone on the ROS network can read those.
        key_file = self.setting("key_file", "", "Holds the key; without it, a new key is logged")
        key = _read_key(Path(key_file)) if key_file else address.new_key()
        listener = address.listen(host, port)
        if not key_file:
            url = address.operator_url(host, listener.getsockname()[1], key)
            self.log.info(f"Open {url}")
        self._hub = Hub(key, RosUplink(self))
        server = ViewerServer(self._hub, get_package_share_path("veto_teleop_vr") / "web")
        self._loop = asyncio.new_event_loop()
        self._serving = self._loop.create_task(server.serve(listener))
        self._thread = threading.Thread(target=self._serve, name="operators", daemon=True)
        self._thread.start()
        self.subscribe(topics.FLEET, self._on_fleet, in_bursts=True)
        self.subscribe(topics.ROSTER, self._on_roster)
        self.subscribe(topics.ROUTES, self._on_route, in_bursts=True)
        self.subscribe(topics.WORLD, self._on_world)
        self.subscribe(topics.LEVEL, self._on_level)
        self.subscribe(topics.ROOMS, self._on_rooms)
        self.subscribe(topics.TILES, self._on_tiles)
        self.subscribe(topics.TILE_TEXTURES, self._on_tile_textures)

    def health(self) -> Health:
        if self._serving.done():
            # Ending the process gets it restarted.
            raise RuntimeError("the operators' server has ended") from self._serving.exception()
        values = {"operators": len(self._hub.sessions)}
        if not self._hub.hears_relay(time.monotonic()):
            return Health(Level.ERROR, "The relay is silent", values)
        if not self._hub.has_world:
            return Health(Level.WARN, "Waiting for the level", values)
        return Health(Level.OK, "Serving", values)

    def close(self) -> None:
        self._loop.call_soon_threadsafe(self._serving.cancel)
        self._thread.join(timeout=3)

    def _serve(self) -> None:
        with contextlib.suppress(asyncio.CancelledError):
            self._loop.run_until_complete(self._serving)

    def _on_fleet(self, fleet: Any) -> None:
        news = [event for update in fleet.robots for event in events.from_update(update)]
        self._loop.call_soon_threadsafe(self._hub.post, news)

    def _on_roster(self, roster: Any) -> None:
        robots = events.from_roster(roster)
        self._loop.call_soon_threadsafe(self._hub.set_roster, robots, time.monotonic())

    def _on_route(self, route: Any) -> None:
        self._loop.call_soon_threadsafe(self._hub.post, [events.from_route(route)])

    def _on_world(self, world: Any) -> None:
        self._loop.call_soon_threadsafe(self._hub.set_world, events.from_world(world))

    def _on_level(self, level: Any) -> None:
        self._loop.call_soon_threadsafe(self._hub.set_level, level.glb.tobytes())

    def _on_rooms(self, rooms: Any) -> None:
        self._loop.call_soon_threadsafe(self._hub.post, [events.from_rooms(rooms)])

    def _on_tiles(self, update: Any) -> None:
        self._loop.call_soon_threadsafe(self._hub.set_tiles, *events.from_tile_update(update))

    def _on_tile_textures(self, image: Any) -> None:
        self._loop.call_soon_threadsafe(self._hub.set_tile_textures, image.data.tobytes())


def _read_key(path: Path) -> str:
    key = read_text(path, 4 * KEY_LENGTHS.stop).strip()
    if len(key) not in KEY_LENGTHS:
        raise InputError(path, f"a key has {KEY_LENGTHS[0]} to {KEY_LENGTHS[-1]} characters.")
    return key


def main() -> int:
    return run_node(ViewerNode)
