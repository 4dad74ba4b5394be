"""Sits on a simulated robot's port, and notes the speeds that are written to it."""

import asyncio
import contextlib
import time
from collections.abc import Callable
from dataclasses import replace

from veto_bringup.process import Process
from veto_robit_aria.arcos.commands import Command, argument_of
from veto_robit_aria.arcos.framing import FrameReader

LOOPBACK = "127.0.0.1"


class PortTap:
    def __init__(self) -> None:
        self.turns: list[tuple[float, int]] = []
        """When each rate of turn was written, and it in degrees a second."""
        self._firmware = 0

    async def listen(self) -> int:
        self._server = await asyncio.start_server(self._serve, LOOPBACK, 0)
        return int(self._server.sockets[0].getsockname()[1])

    async def put_before(self, robot: Process) -> Process:
        """Gives the robot's process, with the tap for its port."""
        self._firmware = int(str(robot.parameters["port"]).rpartition(":")[2])
        port = f"{LOOPBACK}:{await self.listen()}"
        return replace(robot, parameters={**robot.parameters, "port": port})

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        frames = FrameReader()

        def note(data: bytes) -> None:
            for payload in frames.feed(data, now := time.monotonic()):
                if payload[0] == Command.RVEL and isinstance(rate := argument_of(payload), int):
                    self.turns.append((now, rate))

        with contextlib.closing(writer), contextlib.suppress(OSError, asyncio.CancelledError):
            if not self._firmware:
                await _copy(reader, None, note)
                return
            back, onward = await asyncio.open_connection(LOOPBACK, self._firmware)
            await asyncio.gather(_copy(reader, onward, note), _copy(back, writer, len))


async def _copy(
    reader: asyncio.StreamReader,
    writer: asyncio.StreamWriter | None,
    note: Callable[[bytes], object],
) -> None:
    try:
        while data := await reader.read(65536):
            note(data)
            if writer:
                writer.write(data)
    finally:
        if writer:
            writer.close()
