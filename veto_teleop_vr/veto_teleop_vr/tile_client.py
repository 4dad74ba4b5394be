"""Follows a live level from Python, as the page does. It needs no ROS.

async for batch in tile_batches(url):
    print(len(batch.tiles), "tiles changed")
"""

from collections.abc import AsyncGenerator

import aiohttp
import msgspec

from veto_teleop_vr import protocol
from veto_teleop_vr.client import MAX_FRAME_BYTES, PATIENCE_S, LabError, split_url


async def tile_batches(
    url: str, x: float = 0.0, y: float = 0.0
) -> AsyncGenerator[protocol.TileBatch, None]:
    """The whole level, nearest to (x, y) first, and then its changes."""
    server, key = split_url(url)
    encode = msgspec.msgpack.encode
    async with aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(total=PATIENCE_S)) as http:
        try:
            link = await http.ws_connect(f"{server}/tiles", max_msg_size=MAX_FRAME_BYTES)
        except (aiohttp.ClientError, OSError, ValueError):
            raise LabError(f"no VETO lab answers at {server}; is it running?") from None
        async with link:
            try:
                await link.send_bytes(encode(protocol.Hello(protocol.VERSION, key, "")))
                await link.send_bytes(encode(protocol.WantTiles(x, y)))
                while (message := await link.receive()).type is aiohttp.WSMsgType.BINARY:
                    yield msgspec.msgpack.decode(message.data, type=protocol.TileBatch)
                    await link.send_bytes(encode(protocol.WantTiles(x, y)))
            except ConnectionError:
                raise LabError("the connection to the lab was lost.") from None
    if message.extra:
        raise LabError(f"the lab refused: {message.extra}")
    raise LabError("the connection to the lab was lost.")
