"""A RoomsWorld: its doors, lights and objects, and messages for its agents."""

import time
from typing import Any

import msgspec

from veto_common.ros import topics
from veto_msgs import msg
from veto_msgs.srv import Handle
from veto_teleop_vr import protocol
from veto_teleop_vr.access.rate import Rates
from veto_teleop_vr.refusal import RequestError
from veto_teleop_vr.session import Session
from veto_teleop_vr.viewer import Viewer, call

PER_SECOND, AT_ONCE = 5.0, 20


def install(viewer: Viewer, only_watches: bool) -> None:
    hub = viewer.hub
    viewer.subscribe(topics.AREAS, lambda world: hub.post([_areas(world)]))
    viewer.subscribe(topics.HOUSE, lambda house: hub.post([_house(house)]))
    hands = Hands(viewer, only_watches)
    hub.handle(protocol.Handle, hands.handle, "operator")
    hub.handle(protocol.Say, hands.say, "operator")


class Hands:
    def __init__(self, viewer: Viewer, only_watches: bool) -> None:
        self._hub = viewer.hub
        self._rates = Rates(PER_SECOND, AT_ONCE)
        self._simulator = viewer.node.create_client(Handle, topics.HANDLE_SERVICE)
        self._radio = None if only_watches else viewer.node.publisher(topics.RADIO)

    async def handle(self, session: Session, order: protocol.Handle) -> None:
        self._check_rate(session)
        if not self._hub.board.newest((protocol.House, "")):
            raise RequestError("This lab's map is no RoomsWorld.")
        if order.robot and session.outbox.favourite != order.robot:
            raise RequestError(f"Take control of {order.robot} first.")
        deed = Handle.Request(robot=order.robot, command=order.command, id=order.id)
        deed.detail = order.detail
        if not (response := await call(self._simulator, deed, "The simulator")).ok:
            raise RequestError(response.reason)

    def say(self, session: Session, order: protocol.Say) -> None:
        self._check_rate(session)
        if not self._radio or not self._radio.get_subscription_count():
            raise RequestError("No agent is listening.")
        words = order.text.replace("\0", "").split()
        self._radio.publish(msg.Radio(sender=session.name, destination=order.robot, words=words))

    def _check_rate(self, session: Session) -> None:
        if not self._rates.of(session.operator_id).use(time.monotonic()):
            raise RequestError("That is too much at once. Wait a moment.")


def _areas(world: Any) -> protocol.Areas:
    rows = [
        (int(zone.name), zone.kind, *zone.points[:2], *zone.points[4:6]) for zone in world.zones
    ]
    return protocol.Areas(msgspec.convert(rows, list[protocol.Area]))


def _house(house: Any) -> protocol.House:
    fields = protocol.Thing.__struct_fields__
    things = [protocol.Thing(*(getattr(thing, name) for name in fields)) for thing in house.things]
    lists = map(list, (house.closed, house.locked, house.dark, house.headlights))
    closed, locked, dark, headlights = lists
    return protocol.House(closed, locked, dark, headlights, things, house.stored, house.blocks)
