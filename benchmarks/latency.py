"""From a command leaving the client to its bytes at the robot's port.

The demo maps live while an operator watches both robots' video, looks at a heavy cloud and many
markers, and turns one robot. Each command asks for another rate of turn, by which it is known at
the port. Between every two, one goes by the baseline: a bare forwarder from a socket to a topic,
and a bare subscriber that writes to a port.
"""

import asyncio
import bisect
import contextlib
import math
import struct
import tempfile
import time
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from msgspec.msgpack import decode, encode

from benchmarks.harness import Figure, Options
from benchmarks.heavy_topics import CLOUD, MARKERS
from benchmarks.port_tap import PortTap
from benchmarks.running_lab import free_port, helper, started, until_served, use_own_domain
from veto_bringup.demos import DEMO_LAB
from veto_bringup.lab.load import load_lab
from veto_bringup.process import Process
from veto_bringup.run.announce import wait_until_ready
from veto_bringup.run.prepare import prepare
from veto_common.errors import VetoError
from veto_teleop_vr import protocol
from veto_teleop_vr.client import COMMAND_PERIOD_S, connect
from veto_teleop_vr.dialling import dial, split_url
from veto_teleop_vr.video.client import pictures

COMMANDS, WARMING = 1200, 60
RATES = range(10, 40)
"""Degrees a second."""
ROBOTS = DRIVEN, _ = ["rosie", "piper"]

Sent = list[tuple[float, int]]


def run(options: Options, beside: Sequence[Process] = ()) -> list[Figure]:
    """`beside` are further nodes for the lab."""
    use_own_domain()
    # A live lab saves its map in the current folder.
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        ours, bare = asyncio.run(_delays(options.runs or COMMANDS, beside))
    (median, p99), (bare_median, bare_p99) = (
        np.percentile(each, [50, 99], method="higher").tolist() for each in (ours, bare)
    )
    return [
        Figure("Command to port, median, ms", median, bare_median),
        Figure("Command to port, p99, ms", p99, bare_p99, "3 times", p99 <= 3 * bare_p99),
    ]


async def _delays(count: int, beside: Sequence[Process]) -> list[list[float]]:
    tap, bare_tap, port = PortTap(), PortTap(), free_port()
    with prepare(replace(load_lab(DEMO_LAB, live=True), port=0, people=0)) as plan:
        url = (plan.folder / "url").read_text()
        nodes = [
            await tap.put_before(p) if p.label == DRIVEN else p for p in plan.processes if p.is_node
        ]
        with (
            started(replace(plan, processes=(*nodes, *beside))),
            helper("forwarder", "socket", port, 0),
            helper("forwarder", "robot", await bare_tap.listen()),
            helper("heavy_topics"),
        ):
            await wait_until_ready(url, ROBOTS)
            seen = [asyncio.Event() for _ in range(len(ROBOTS) + 1)]
            watching = asyncio.gather(*map(_watch, [url] * 2, ROBOTS, seen), _look(url, seen[-1]))
            await asyncio.wait_for(asyncio.gather(*(event.wait() for event in seen)), 60)
            sent = await _drive(url, f"http://127.0.0.1:{port}/#-", count + WARMING)
            watching.cancel()
            with contextlib.suppress(asyncio.CancelledError):
                await watching
    return [
        _matched(own[WARMING:], at.turns) for own, at in zip(sent, (tap, bare_tap), strict=True)
    ]


async def _watch(url: str, robot: str, seen: asyncio.Event) -> None:
    async for _ in pictures(url, robot):
        seen.set()


async def _look(url: str, seen: asyncio.Event) -> None:
    """As a page does that shows both heavy topics."""
    want = protocol.WantDisplays([protocol.DisplayChoice(topic) for topic in (CLOUD, MARKERS)])
    drawn = set[str]()
    async with dial(url, "/displays") as link:
        await link.send_bytes(encode(protocol.Hello(protocol.VERSION, split_url(url)[1], "")))
        while True:
            await link.send_bytes(encode(want))
            batch = decode(await link.receive_bytes(), type=protocol.DisplayBatch)
            drawn |= {
                each.choice.topic for each in batch.drawings if each.solids or each.points.places
            }
            if len(drawn) == len(want.choices):
                seen.set()


async def _drive(url: str, bare_url: str, count: int) -> tuple[Sent, Sent]:
    ours, bare, dice = Sent(), Sent(), np.random.default_rng(0)
    await until_served(bare_url)
    async with connect(url) as lab, dial(bare_url, "/socket") as link:
        await lab.subscribe(DRIVEN, "full")
        await lab.take(DRIVEN)
        await lab.next_state(DRIVEN)
        pressed_at = (await lab.next_state(DRIVEN)).beacon
        for number in range(count):
            rate, beacon = RATES[number % len(RATES)], lab.states[DRIVEN].beacon
            ours.append((time.monotonic(), rate))
            await lab.send(protocol.Drive(DRIVEN, 0, math.radians(rate), True, pressed_at, beacon))
            # Unevenly, so that neither keeps step with a timer of the lab.
            await asyncio.sleep(COMMAND_PERIOD_S * dice.uniform(0.3, 0.7))
            bare.append((time.monotonic(), rate))
            await link.send_bytes(struct.pack("d", rate))
            await asyncio.sleep(COMMAND_PERIOD_S * dice.uniform(0.3, 0.7))
        await asyncio.sleep(0.2)
    return ours, bare


def _matched(sent: Sent, written: Sent) -> list[float]:
    """In ms. A command that never comes counts as a whole round of the rates."""
    longest, delays = len(RATES) * COMMAND_PERIOD_S * 0.6, []
    for at, rate in sent:
        later = written[bisect.bisect(written, (at, 0)) :][: 4 * len(RATES)]
        delays.append(min(next((t - at for t, own in later if own == rate), longest), longest))
    if np.median(delays) == longest:
        raise VetoError("most of the commands did not reach the robot's port.")
    return [1000 * delay for delay in delays]
