"""What a headset must draw in a frame, and what the page loads before the level.

Chromium enters VR with bare hands, sensor rays and the wrist menu open, on the real map whose
level has the most triangles. Calls and triangles are counted at WebGL. The baseline is the same lab
before objects, zones, people, a heavy cloud, 5,000 markers, and all that cameras see are added.
Both have a scan of the most triangles and texels that the level shows.
"""

import asyncio
import contextlib
import os
import signal
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from playwright.async_api import Page

from benchmarks.browser import new_page
from benchmarks.frame_crowd import crowd
from benchmarks.frame_scan import write_scan
from benchmarks.harness import Figure, Options, data_folder, descendants, run_all
from benchmarks.heavy_topics import CLOUD, MARKERS
from benchmarks.running_lab import helper, lab_file, running
from veto_common.errors import VetoError
from veto_mapping.level.generate import generate_level
from veto_mapping.maps.load import load_map

ROBOTS, ROBOTS_NICENESS = 10, 5
MAX_CALLS, MAX_TRIANGLES, MAX_KB, MAX_TEXTURE_MB = 100, 300_000, 1500, 256
VIEWS = ("Beside the robot", "Ride the robot", "Table-top model")
IWER = Path(__file__).parents[1] / "veto_teleop_vr/web/node_modules/iwer/build/iwer.min.js"
TIMEOUT_S, PINCHES = 120, 4
LOADED = """performance.getEntries()
    .filter(file => file.encodedBodySize && !file.name.includes('.glb'))
    .map(file => [file.transferSize, file.decodedBodySize])"""


class Load(NamedTuple):
    calls: float
    triangles: float


def run(options: Options) -> list[Figure]:
    data = data_folder()
    real = sorted([*data.glob("maps/*/*.yaml"), *data.glob("aria/maps/*.map")])
    maps = options.chosen_maps or real or options.maps
    _, largest = max(zip(run_all(_triangles, maps, "Levels"), maps, strict=True))
    print(f"veto: the largest level is that of {largest}.", file=sys.stderr)
    os.environ["VETO_WATCHDOG"] = "0"
    with tempfile.TemporaryDirectory() as folder:
        scan = write_scan(load_map(largest), Path(folder, "scan.glb"))
        world = {"map": str(largest.absolute()), "scene": "scene.json", "scan": scan}
        with (
            lab_file(largest, ROBOTS, True, show=[CLOUD, MARKERS], world=world) as path,
            running("up", str(path)) as (pid, url),
        ):
            return asyncio.run(_measure(url, pid, largest, options.seed))


def _triangles(path: Path) -> int:
    return generate_level(load_map(path)).triangles


async def _measure(url: str, pid: int, building: Path, seed: int) -> list[Figure]:
    async with new_page() as page:
        script = Path(__file__).with_suffix(".js").read_text()
        await page.add_init_script(f"{IWER.read_text()};\n{script}")
        await page.goto(url.replace("#", "?quality=high#"))
        await _until(
            page, f"window.veto?.levelLoaded && Object.keys(veto.robots).length == {ROBOTS}"
        )
        sent, unpacked = (
            sum(sizes) / 1000 for sizes in zip(*await page.evaluate(LOADED), strict=True)
        )
        for key in ("r", "Enter"):
            await page.keyboard.press(key)
        await page.evaluate("void (headset.primaryInputMode = 'hand')")
        await page.press("#vr", "Enter")
        await _until(page, "veto.view == 'vr' && veto.xrFrames > 5")
        await _until(page, "veto.hasScan")
        bare = [await _load(page, view) for view in VIEWS]
        bare_mb = await page.evaluate("textureBytes() / 1e6")
        with helper("frame_seen", building):
            await _until(page, "veto.pictures.patches")
            # Their last messages stay in the picture.
            with _giving_way(descendants(pid)), helper("heavy_topics"):
                await _until(page, "veto.pictures.shown >= 1200 && veto.surfaces.blocks > 1000")
                await _until(page, "veto.displays.points && veto.displays.solids")
            async with crowd(url, load_map(building).grid, seed):
                # In the first look around, the page finds out how much it has to thin.
                await _load(page, VIEWS[0])
                await _until(page, "veto.waypoints && veto.walkers && veto.editor.named")
                full = [await _load(page, view) for view in VIEWS]
                full_mb = await page.evaluate("textureBytes() / 1e6")
                if not await page.evaluate("veto.displays.points && veto.displays.solids"):
                    raise VetoError("the heavy topics were not drawn to the end.")
    figures = [Figure("Page, kB sent", sent, unpacked, f"< {MAX_KB}", sent < MAX_KB)]
    figures.append(_at_most("Textures, MB", full_mb, bare_mb, MAX_TEXTURE_MB))
    for view, (calls, triangles), before in zip(VIEWS, full, bare, strict=True):
        figures += [
            _at_most(f"{view}: draw calls, both eyes", calls, before.calls, MAX_CALLS),
            _at_most(f"{view}: triangles an eye", triangles, before.triangles, MAX_TRIANGLES),
        ]
    return figures


@contextlib.contextmanager
def _giving_way(pids: list[int]) -> Iterator[None]:
    """On two cores, ten robots leave too little for loading all that is to be drawn. They pause
    meanwhile, and then run at a low priority."""
    robots = [pid for pid in pids if "/robit\0" in Path(f"/proc/{pid}/cmdline").read_text()]
    try:
        for pid in robots:
            os.kill(pid, signal.SIGSTOP)
            for thread in Path(f"/proc/{pid}/task").iterdir():
                os.setpriority(os.PRIO_PROCESS, int(thread.name), ROBOTS_NICENESS)
        yield
    finally:
        for pid in robots:
            os.kill(pid, signal.SIGCONT)


def _at_most(name: str, value: float, baseline: float, most: int) -> Figure:
    return Figure(name, value, baseline, f"<= {most}", value <= most)


async def _load(page: Page, view: str) -> Load:
    """Choosing a view closes the menu."""
    await _choose(page, "dock", "Menu", "veto.menu.open")
    await _choose(page, "menu", "View", f"veto.menu.items.some(item => item.label == '{view}')")
    await _choose(page, "menu", view, "!veto.menu.open")
    await _choose(page, "dock", "Menu", "veto.menu.open")
    most = await page.evaluate("busiestFrame()")
    return Load(most["calls"], most["triangles"] / 2)


async def _choose(page: Page, board: str, label: str, outcome: str) -> None:
    """A busy page may miss a pinch."""
    for _ in range(PINCHES):
        if not await page.evaluate(outcome):
            await page.evaluate("([board, label]) => choose(board, label)", [board, label])
    await _until(page, outcome)


async def _until(page: Page, condition: str) -> None:
    try:
        async with asyncio.timeout(TIMEOUT_S):
            while not await page.evaluate(condition):
                await asyncio.sleep(0.1)
    except TimeoutError:
        raise VetoError(f"the page never came to {condition}.") from None
