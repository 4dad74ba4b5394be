"""People in real scans, objects in real pictures, and posters in the simulator.

The time to the level runs from the first photo that shows an object to the scene that has it, with
the default detector. It is measured in a lab of two robots, and under the whole load of `latency`.
"""

import asyncio
import json
import os
import shutil
import tempfile
import time
from pathlib import Path

from benchmarks import kitchen, latency, legs, posters
from benchmarks.harness import Figure, Options, data_folder
from benchmarks.running_lab import helper, running, running_lab, use_own_domain
from veto_bringup.demos import DEMO_3D_LAB, DEMO_MAP
from veto_bringup.lab.load import load_lab
from veto_bringup.lab.scene import seen_folder
from veto_bringup.process import Process
from veto_common.errors import VetoError
from veto_mapping.maps.load import load_map
from veto_perception.objects.detector import Detector
from veto_perception.objects.hub import DEFAULT_DETECTOR, files_of
from veto_teleop_vr.client import connect

PASS = (17.8, 4.9), (19.0, 8.0)
PASSED = ("ROBOT LAB", "MIND THE ROBOT", "QUIET PLEASE", "BOOK CLUB")
READABLE = 0.8
TURN_S = 25.0


def run(options: Options) -> list[Figure]:
    use_own_domain()
    return [*_people(), *_objects(options), *_posters("stereo"), *_posters("colour")]


def _people() -> list[Figure]:
    if not (bags := sorted((data_folder() / "legs").glob("*.bag"))):
        raise VetoError(f"there are no bags in {data_folder() / 'legs'}; set VETO_DATA.")
    labelled, found, false, minutes = map(sum, zip(*map(legs.score_of, bags), strict=True))
    share, rate = 100 * found / labelled, false / minutes
    return [
        Figure("Labelled people within 5 m found, %", share, None, ">= 90", share >= 90),
        Figure("False people a minute", rate, None, "<= 1", rate <= 1),
    ]


def _objects(options: Options) -> list[Figure]:
    if not (photos := kitchen.photos_in(data_folder() / "rgbd")):
        raise VetoError(f"there are no frames in {data_folder() / 'rgbd'}; set VETO_DATA.")
    detector, began = Detector(files_of(DEFAULT_DETECTOR)), time.perf_counter()
    looks = kitchen.sighted(photos, detector)
    each = (time.perf_counter() - began) / len(photos)
    found, false = kitchen.found_and_false(kitchen.recognised(looks))
    with tempfile.TemporaryDirectory() as folder:
        cameras = {"cameras": {"r1": "colour"}, "detector": "default"}
        with (
            running_lab(DEMO_MAP, 2, reconstruction=cameras) as url,
            helper("kitchen_player", quiet := Path(folder, "quiet.json")),
        ):
            asyncio.run(_turn(url))
        # The demo's scene is kept there, and the user's must not gain a kitchen.
        os.environ["XDG_STATE_HOME"] = folder
        recogniser = Process("veto_perception", "recogniser", parameters={"folder": folder})
        with helper("kitchen_player", busy := Path(folder, "busy.json")):
            meanwhile = latency.run(options, [recogniser])
        return [
            Figure(f"Objects found, of {len(kitchen.LABELS)} model-labelled", found),
            Figure("False objects", false),
            Figure("Detector, s a picture", each),
            *_waits("two robots", quiet, looks),
            *_waits("both cores full", busy, looks),
            *meanwhile,
        ]


async def _turn(url: str) -> None:
    async with connect(url) as lab:
        await lab.take("r0")
        await lab.drive("r0", 0.0, 0.3, TURN_S)


def _waits(where: str, notes: Path, looks: list[kitchen.Look]) -> list[Figure]:
    appeared = json.loads(notes.read_text()) if notes.exists() else []
    waits = [
        at - first
        for name, x, y, at in appeared
        if (first := kitchen.first_sight(looks, name, x, y)) is not None
    ]
    if not waits:
        raise VetoError("no object reached the scene.")
    return [
        Figure(f"First sight to the level, {where}, {which}, s", wait, None, "<= 5", wait <= 5)
        for which, wait in (("quickest", min(waits)), ("slowest", max(waits)))
    ]


def _posters(camera: str) -> list[Figure]:
    """The demo, with its people, and with that kind of camera on piper alone."""
    text = DEMO_3D_LAB.read_text().replace("piper: stereo, rosie: depth", f"piper: {camera}")
    with tempfile.TemporaryDirectory() as folder:
        shutil.copy(DEMO_MAP, folder)
        (path := Path(folder, "lab.yaml")).write_text(text.replace("8443", "0"))
        with running("up", str(path)) as (_, url):
            asyncio.run(_pass_through(url))
        lab = load_lab(path)
        passed = [poster for poster in lab.posters if poster.text in PASSED]
        outcomes = posters.outcomes(seen_folder(lab), load_map(DEMO_MAP), passed)
    off_by = 100 * max(each.off_by for each in outcomes)
    likeness = min(each.likeness for each in outcomes)
    return [
        Figure(f"Posters, {camera} camera, furthest off, cm", off_by, None, "<= 5", off_by <= 5),
        Figure("Their least likeness", likeness, None, f">= {READABLE}", likeness >= READABLE),
    ]


async def _pass_through(url: str) -> None:
    async with connect(url) as lab:
        await lab.take("piper")
        for x, y in PASS:
            await lab.go_to("piper", x, y)
