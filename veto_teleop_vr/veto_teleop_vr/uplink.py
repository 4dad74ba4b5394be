"""Carries operators' messages into ROS."""

import asyncio
import math
import secrets
from typing import Any

from rclpy.client import Client
from std_srvs.srv import Trigger

from veto_common.ros import topics
from veto_common.ros.node import VetoNode
from veto_msgs import msg
from veto_msgs.srv import OperatorRequest
from veto_teleop_vr import protocol
from veto_teleop_vr.session import Session
from veto_teleop_vr.tile_shelf import Key

RELAY_PATIENCE_S = 3.0
SAVE_PATIENCE_S = 60.0
ACTIONS = {
    protocol.Take: OperatorRequest.Request.TAKE,
    protocol.Release: OperatorRequest.Request.RELEASE,
    protocol.ResetStop: OperatorRequest.Request.RESET_STOP,
    protocol.GoTo: OperatorRequest.Request.ORDER,
    protocol.CancelGoal: OperatorRequest.Request.ORDER,
    protocol.SetPose: OperatorRequest.Request.SET_POSE,
}


class RosUplink:
    """Called on the asyncio thread, while the node spins on another."""

    def __init__(self, node: VetoNode) -> None:
        self._viewer_id = secrets.token_hex(8)
        self._commands = node.publisher(topics.COMMANDS)
        self._stop = node.publisher(topics.STOP)
        self._presence = node.publisher(topics.PRESENCE)
        self._relay = node.create_client(OperatorRequest, topics.REQUEST_SERVICE)
        self._tile_requests = node.publisher(topics.TILE_REQUESTS)
        self._mapper = node.create_client(Trigger, topics.SAVE_MAP_SERVICE)
        self._is_saving = False

    def drive(self, session: Session, command: protocol.Drive) -> None:
        self._commands.publish(
            msg.DriveCommand(
                robot=command.robot,
                operator_id=session.operator_id,
                sequence=session.next_sequence(),
                linear=command.linear,
                angular=command.angular,
                novice=command.novice,
                deadman=command.deadman,
                pressed_at=command.pressed_at,
                beacon=command.beacon,
            )
        )

    def stop(self, session: Session, robot: str) -> None:
        self._stop.publish(msg.Stop(robot=robot, by=session.name))

    def announce(self, operator_ids: list[str], full_robots: list[str]) -> None:
        self._presence.publish(
            msg.Presence(
                viewer_id=self._viewer_id, operator_ids=operator_ids, full_robots=full_robots
            )
        )

    def leave(self, session: Session) -> None:
        # Should this be lost, the lease runs out by itself.
        if self._relay.service_is_ready():
            self._relay.call_async(_request_message(session, protocol.Release(0, "")))

    def ask_for_tiles(self, keys: list[Key]) -> None:
        self._tile_requests.publish(msg.TileRequest(keys=[n for key in keys for n in key]))

    async def request(self, session: Session, request: protocol.Request) -> protocol.Reply:
        if isinstance(request, protocol.SaveMap):
            return protocol.Reply(request.request, *await self._save_map())
        try:
            async with asyncio.timeout(RELAY_PATIENCE_S):
                while not self._relay.service_is_ready():
                    await asyncio.sleep(0.05)
                response = await _call(self._relay, _request_message(session, request))
        except TimeoutError:
            return protocol.Reply(request.request, False, "The relay does not answer.")
        return protocol.Reply(request.request, response.ok, response.reason)

    async def _save_map(self) -> tuple[bool, str]:
        if not self._mapper.service_is_ready():
            return False, "VETO's mapper is not running. Save the map where it is made."
        if self._is_saving:
            return False, "The map is being saved already."
        self._is_saving = True
        try:
            async with asyncio.timeout(SAVE_PATIENCE_S):
                response = await _call(self._mapper, Trigger.Request())
        except TimeoutError:
            return False, "The mapper does not answer."
        finally:
            self._is_saving = False
        return response.success, response.message


async def _call(service: Client, message: Any) -> Any:
    loop, answered = asyncio.get_running_loop(), asyncio.Event()
    call = service.call_async(message)
    call.add_done_callback(lambda _: loop.call_soon_threadsafe(answered.set))
    try:
        await answered.wait()
    finally:
        service.remove_pending_request(call)
    return call.result()


def _request_message(session: Session, request: protocol.RobotRequest) -> Any:
    order = msg.Order(cancel=isinstance(request, protocol.CancelGoal))
    if isinstance(request, protocol.GoTo):
        order.goal_id, order.beacon = f"{session.operator_id}:{request.request}", request.beacon
    if isinstance(request, protocol.GoTo | protocol.SetPose):
        order.x, order.y = request.x, request.y
        order.yaw = math.nan if request.yaw is None else request.yaw
    return OperatorRequest.Request(
        order=order,
        action=ACTIONS[type(request)],
        robot=request.robot,
        operator_id=session.operator_id,
        operator_name=session.name,
    )
