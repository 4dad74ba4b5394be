"""The baselines of the relay and of a command's way: plain rclpy and aiohttp, and no checks.

python -m benchmarks.forwarder socket PORT ROBOTS   scans and odometry out, and commands in
python -m benchmarks.forwarder robot PORT           those commands, to a robot's port
"""

import asyncio
import contextlib
import socket
import struct
import sys
import threading
from typing import Any

import rclpy
from aiohttp import web
from geometry_msgs.msg import Twist, Vector3
from rclpy.executors import ExternalShutdownException
from rclpy.node import Node

from veto_common.ros import topics
from veto_robit_aria.arcos.commands import Command, command

COMMANDS = "/bare/cmd_vel"


async def forward(node: Node, port: int, robots: int) -> None:
    loop, links = asyncio.get_running_loop(), list[web.WebSocketResponse]()
    waiting, commands = asyncio.Queue[bytes](), node.create_publisher(Twist, COMMANDS, 1)

    def pass_on(data: bytes) -> None:
        loop.call_soon_threadsafe(waiting.put_nowait, data)

    async def serve(request: web.Request) -> web.WebSocketResponse:
        await (link := web.WebSocketResponse(compress=False)).prepare(request)
        links.append(link)
        async for message in link:
            commands.publish(Twist(angular=Vector3(z=struct.unpack("d", message.data)[0])))
        links.remove(link)
        return link

    for number in range(robots):
        for topic in (topics.ODOM.of(f"r{number}"), topics.SCAN.of(f"r{number}")):
            node.create_subscription(
                topic.type, topic.name, pass_on, topics.best_effort(5), raw=True
            )
    threading.Thread(target=_spin, args=[node], daemon=True).start()
    (app := web.Application()).router.add_get("/socket", serve)
    await (runner := web.AppRunner(app, access_log=None)).setup()
    await web.TCPSite(runner, "127.0.0.1", port).start()
    while data := await waiting.get():
        for link in links:
            with contextlib.suppress(ConnectionError):
                await link.send_bytes(data)


def obey(node: Node, port: int) -> None:
    def write(twist: Any) -> None:
        link.sendall(command(Command.RVEL, round(twist.angular.z)))

    link = socket.create_connection(("127.0.0.1", port))
    link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    node.create_subscription(Twist, COMMANDS, write, topics.best_effort(5))
    _spin(node)


def _spin(node: Node) -> None:
    with contextlib.suppress(ExternalShutdownException):
        rclpy.spin(node)


if __name__ == "__main__":
    rclpy.init()
    if sys.argv[1] == "robot":
        obey(Node("bare_robot"), int(sys.argv[2]))
    else:
        asyncio.run(forward(Node("bare_forwarder"), *map(int, sys.argv[2:])))
