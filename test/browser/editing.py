"""Using the scene editor in a test."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from veto_teleop_vr.client import connect
from veto_teleop_vr.scene_client import SceneClient, removing


def as_operator(lab, work):
    """Runs a coroutine function with a client of its own."""

    async def joined():
        async with connect(lab.url) as client:
            return await work(client)

    # Playwright has this thread's event loop.
    with ThreadPoolExecutor() as pool:
        return pool.submit(asyncio.run, joined()).result()


def with_empty_scene(lab):
    """Returns `as_operator` for this lab."""

    async def empty(client):
        scene = SceneClient(client)
        changes = [removing(node.id) for node in (await scene.nodes()).values() if not node.parent]
        for first in range(0, len(changes), 25):
            await scene.edit(*changes[first : first + 25])

    as_operator(lab, empty)
    return lambda work: as_operator(lab, work)


def nodes(viewer):
    """By name, once the server has answered every edit."""
    viewer.until("!veto.editor.waiting")
    return {node["name"]: node for node in viewer.read("veto.editor.nodes")}


class Desk:
    """A person who edits with a mouse, in a view that holds still."""

    def __init__(self, viewer, view="2"):
        self.viewer, self.page = viewer, viewer.page
        self.mouse, self.keys = viewer.page.mouse, viewer.page.keyboard
        viewer.pick("rosie")
        viewer.until("veto.editor.revision !== null")
        self.keys.press("e")
        self.look(view)

    def look(self, view):
        self.keys.press(view)
        self.viewer.let_pass("veto.frames", 1)

    def pixel(self, x, y, z=0.0):
        to_screen = np.reshape(self.viewer.read("veto.editor.toScreen"), (4, 4)).T
        across, up, _, depth = to_screen @ [x, y, z, 1]
        width, height = self.page.viewport_size.values()
        return (1 + across / depth) * width / 2, (1 - up / depth) * height / 2

    def click(self, *point):
        self.mouse.click(*self.pixel(*point))

    def hold(self, start, end):
        self.mouse.move(*self.pixel(*start))
        self.mouse.down()
        self.mouse.move(*self.pixel(*end), steps=2)

    def drag(self, start, end):
        self.hold(start, end)
        self.mouse.up()

    def push(self, name):
        self.page.locator("#editor").get_by_role("button", name=name, exact=True).click()

    def type(self, label, text):
        field = self.page.locator("#editor").get_by_label(label, exact=True)
        field.fill(text)
        field.press("Enter")
