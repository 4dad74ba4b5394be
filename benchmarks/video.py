"""What a watched camera costs in the demo lab, beside the same lab with nobody watching."""

import asyncio
import contextlib
import statistics
import time
from pathlib import Path

from benchmarks.harness import Figure, Options, cpu_seconds
from benchmarks.running_lab import DEMO, running
from veto_teleop_vr import protocol
from veto_teleop_vr.client import Client, connect
from veto_teleop_vr.video.client import pictures

SECONDS = 10
SWEEP_RAD, SWEEP_S = 1.5, 1.0
TRIALS = (("mono", "rosie", 1), ("mono, 10 watchers", "rosie", 10), ("stereo", "piper", 1))
PARTS = ("studio", "robit", "viewer")


def run(options: Options) -> list[Figure]:
    """`--runs` gives the seconds of each trial."""
    with running(*DEMO) as (lab, url):
        return asyncio.run(_measure(lab, url, options.runs or SECONDS))


async def _measure(lab: int, url: str, seconds: float) -> list[Figure]:
    async with connect(url) as client:
        idle = await _load(lab, seconds)
        figures = [Figure("nobody watches: whole lab, % of a core", sum(idle.values()))]
        for title, robot, watchers in TRIALS:
            seen: list[list[protocol.Picture]] = [[] for _ in range(watchers)]
            await client.take(robot)
            await client.until(lambda: client.robots[robot].driver_id, "the lease")  # noqa: B023
            tasks = [asyncio.create_task(_watch(url, robot, each)) for each in seen]
            tasks.append(asyncio.create_task(_sweep(client, robot)))
            began = time.monotonic()
            while not all(seen):
                await client.next_frame()
            figures.append(Figure(f"{title}: first picture, s", time.monotonic() - began))
            await asyncio.sleep(1)
            seen[0].clear()
            load = await _load(lab, seconds)
            figures += _figures(title, seen[0], seconds, load, idle)
            for task in tasks:
                task.cancel()
            await client.release(robot)
            await asyncio.sleep(1)
        after = await _load(lab, seconds)
    return [*figures, Figure("nobody watches again: whole lab, % of a core", sum(after.values()))]


def _figures(
    title: str,
    seen: list[protocol.Picture],
    seconds: float,
    load: dict[str, float],
    idle: dict[str, float],
) -> list[Figure]:
    size = statistics.mean(len(picture.jpeg) + len(picture.right) for picture in seen)
    return [
        Figure(f"{title}: pictures a second", len(seen) / seconds),
        Figure(f"{title}: kB a picture", size / 1000),
        Figure(
            f"{title}: median age on arrival, ms", 1000 * statistics.median(p.age for p in seen)
        ),
        *(Figure(f"{title}: {part}, % of a core", load[part], idle[part]) for part in PARTS),
    ]


async def _watch(url: str, robot: str, seen: list[protocol.Picture]) -> None:
    async with contextlib.aclosing(pictures(url, robot, both_eyes=True)) as stream:
        async for picture in stream:
            seen.append(picture)


async def _sweep(client: Client, robot: str) -> None:
    """The camera never rests, so that every picture must be rendered."""
    while True:
        for pan in (SWEEP_RAD, -SWEEP_RAD):
            await client.send(protocol.PointCamera(0, robot, pan, 0.0))
            await asyncio.sleep(SWEEP_S)


async def _load(lab: int, seconds: float) -> dict[str, float]:
    before = _processor_seconds(lab)
    await asyncio.sleep(seconds)
    return {part: 100 * (s - before[part]) / seconds for part, s in _processor_seconds(lab).items()}


def _processor_seconds(lab: int) -> dict[str, float]:
    spent, family = dict.fromkeys((*PARTS, "other"), 0.0), [str(lab)]
    for pid in family:
        with contextlib.suppress(OSError):
            folder = Path("/proc", pid)
            family += (folder / "task" / pid / "children").read_text().split()
            words = (folder / "cmdline").read_text().split("\0")[:4]
            part = next((p for p in PARTS if any(word.endswith(p) for word in words)), "other")
            spent[part] += cpu_seconds(pid)
    return spent
