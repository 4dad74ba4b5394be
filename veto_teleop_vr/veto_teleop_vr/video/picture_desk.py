"""Serves `/video`: each watcher pulls the newest picture, one at a time."""

import asyncio
import functools
import io
import math
import time
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import msgspec
from PIL import Image

from veto_teleop_vr import protocol
from veto_teleop_vr.hindrance import Hindrance
from veto_teleop_vr.hub import Hub
from veto_teleop_vr.refusal import ProtocolError
from veto_teleop_vr.server import ViewerServer
from veto_teleop_vr.sockets import Channel, until_one_ends
from veto_teleop_vr.video.courtesy import Courtesy
from veto_teleop_vr.video.reel import Reel, Still

LINGER_S = 3.0
"""A watcher who has not asked again after this long no longer keeps the camera running."""

Demand = Mapping[str, bool]
"""The robots that are watched, and for each whether with both eyes."""


@dataclass(eq=False)
class Watcher:
    channel: Channel
    want: protocol.WantPicture | None = None
    """The last one, whether answered or not."""
    asked_at: float | None = None
    """None once it has been answered."""
    served_at: float = -math.inf
    number: int = 0
    courtesy: Courtesy = field(default_factory=Courtesy)
    wake: asyncio.Event = field(default_factory=asyncio.Event)


class PictureDesk:
    def __init__(
        self,
        hub: Hub,
        server: ViewerServer,
        cameras: Mapping[str, protocol.Camera],
        on_demand: Callable[[Demand], None],
    ) -> None:
        self._hub = hub
        self._cameras = cameras
        self._on_demand = on_demand
        self._demand: Demand = {}
        self._reels: defaultdict[str, Reel] = defaultdict(Reel)
        self._watchers: set[Watcher] = set()
        server.channel("/video", self._serve)
        hub.on_heartbeat.append(self._on_heartbeat)

    def put(self, robot: str, eye: int, jpeg: bytes, stamp: object, sent_at: float) -> None:
        if robot in self._demand:
            self._reels[robot].put(eye, jpeg, stamp, sent_at, time.monotonic())
            for watcher in self._watchers:
                if watcher.want and watcher.want.robot == robot:
                    watcher.wake.set()

    def _on_heartbeat(self, now: float) -> None:
        self._count_demand(now)
        for watcher in self._watchers:
            watcher.wake.set()

    def _count_demand(self, now: float) -> None:
        demand: dict[str, bool] = {}
        for watcher in self._watchers:
            is_keen = watcher.asked_at is not None or now - watcher.served_at < LINGER_S
            if is_keen and (want := watcher.want) and (camera := self._cameras.get(want.robot)):
                both_eyes = want.both_eyes and camera.baseline > 0
                demand[want.robot] = both_eyes or demand.get(want.robot, False)
        if demand != self._demand:
            for robot in self._demand.keys() - demand.keys():
                self._reels[robot].clear()
            self._demand = demand
            self._on_demand(demand)

    async def _serve(self, channel: Channel) -> None:
        watcher = Watcher(channel)
        self._watchers.add(watcher)
        try:
            await until_one_ends(self._read(watcher), self._write(watcher))
        finally:
            self._watchers.discard(watcher)

    async def _read(self, watcher: Watcher) -> None:
        while True:
            want = await watcher.channel.receive()
            if not isinstance(want, protocol.WantPicture):
                raise ProtocolError("This socket takes only WantPicture.")
            if not watcher.want or want.robot != watcher.want.robot:
                watcher.number = 0
            watcher.want, watcher.asked_at = want, time.monotonic()
            watcher.wake.set()

    async def _write(self, watcher: Watcher) -> None:
        while True:
            await watcher.wake.wait()
            watcher.wake.clear()
            now = time.monotonic()
            if session := watcher.channel.session:
                watcher.courtesy.note(session.outbox.pace.queueing, now)
            want, asked_at = watcher.want, watcher.asked_at
            if not want or asked_at is None or not watcher.courtesy.allows(now):
                continue
            if (still := self._newest(want)) and still.number > watcher.number:
                watcher.asked_at, watcher.served_at, watcher.number = None, now, still.number
                watcher.courtesy.sent(now)
                ages = now - still.taken_at, now - asked_at
                picture = protocol.Picture(want.robot, still.left, still.right, still.number, *ages)
                if hindrance := self._hub.hindrance_for(watcher.channel.grant):
                    await _hinder(picture, hindrance)
                await watcher.channel.send(msgspec.msgpack.encode(picture))

    def _newest(self, want: protocol.WantPicture) -> Still | None:
        return (
            self._reels[want.robot].newest(want.both_eyes) if want.robot in self._demand else None
        )


async def _hinder(picture: protocol.Picture, hindrance: Hindrance) -> None:
    if hindrance.blackout:
        picture.jpeg, picture.right = _black_jpeg(), b""
    await asyncio.sleep(hindrance.wait("video"))


@functools.cache
def _black_jpeg() -> bytes:
    file = io.BytesIO()
    Image.new("L", (64, 48)).save(file, "JPEG")
    return file.getvalue()
