"""Joining over TLS, and what the page tells an operator. rosie faces a wall, with no braking."""

import asyncio
import math
from concurrent.futures import ThreadPoolExecutor

import msgspec
import pytest

from veto_teleop_vr import protocol
from veto_teleop_vr.client import connect

ROOMY = (920, 680)
WALL_X = 0.0


@pytest.fixture(scope="module")
def lab(start_lab, office_lab):
    rosie = f"port: sim, start: [{WALL_X + 0.6}, 7.0, 3.14], safety: {{braking: off}}"
    text = office_lab().replace("port: sim", rosie, 1)
    text = text.replace("model: peoplebot", "model: peoplebot, start: [6.5, 6.0, 0]")
    return start_lab(text.replace("port: 0", "port: 0, tls: true"))


def code_for(lab, role):
    async def invite():
        async with connect(lab.url) as admin:
            return (await admin.invite(role)).code

    # Playwright has this thread's event loop.
    with ThreadPoolExecutor() as pool:
        return pool.submit(asyncio.run, invite()).result()


def test_a_typed_or_scanned_code_lets_a_page_in_and_a_wrong_one_does_not(lab, open_viewer):
    typist = open_viewer(key="")
    typist.page.fill("[name=code]", "1")
    typist.page.keyboard.press("Enter")
    typist.sees("#pairing output", "wrong or has expired")
    assert "403" in typist.errors.pop()
    scanner = open_viewer(key=code_for(lab, "observer"))
    typist.page.fill("[name=code]", code_for(lab, "operator"))
    for viewer, role in ((typist, "operator"), (scanner, "observer")):
        viewer.page.wait_for_selector("#curtain", state="hidden")
        assert viewer.read("[veto.role, isSecureContext, location.hash]") == [role, True, ""]


def test_delay_shows_as_figures_and_a_ghost_and_a_bump_is_seen_heard_and_logged(open_viewer):
    viewer = open_viewer(size=ROOMY)
    viewer.until("veto.minimap.version && veto.roundTripMs")
    wall_pixels = """document.getElementById('minimap').getContext('2d')
        .getImageData(0, 0, 320, 224).data.filter((value, i) => i % 4 == 0 && value > 150).length"""
    viewer.until(f"{wall_pixels} > 500")
    viewer.page.click("#minimap")
    viewer.until("veto.minimap.metresAcross > 20")

    viewer.take("piper")
    viewer.read("sendDelayMs = 700")
    viewer.until("veto.roundTripMs > 600 && veto.log.includes('The link is slow')")
    viewer.sees("[data-slow=true] #round-trip", "s")
    viewer.sees("#data-age", "s")
    lead = "veto.ghost && Math.sin(veto.ghost.yaw - veto.robots.piper.yaw) > 0.15"
    viewer.until_while(lead, viewer.hold_key("a"))
    viewer.page.keyboard.up("a")
    viewer.read("sendDelayMs = 0")
    viewer.until("veto.roundTripMs < 600")

    viewer.take("rosie")
    renew = viewer.hold_key("w")
    (mark,) = viewer.until_while("veto.bumpMarks.length && veto.bumpMarks.slice(0, 1)", renew)
    viewer.page.keyboard.up("w")
    assert math.dist((mark["x"], mark["y"]), (WALL_X, 7.0)) < 0.25
    viewer.page.keyboard.press("l")
    viewer.sees("#log .danger", "rosie has hit something")
    assert viewer.page.locator("#log .danger [aria-label=Danger]").first.inner_text() == "✖"
    viewer.until("!veto.ghost")

    # The follow view looks west, and piper is to the east.
    viewer.page.click("#stop-all")
    viewer.until("veto.log.includes('piper is stopped')")
    assert viewer.read("veto.sounds.some(({tune, from}) => tune == 'danger' && from[2] < -0.5)")
    assert viewer.read("veto.sounds.some(({tune, from}) => tune == 'danger' && from[2] > 0.5)")


def test_a_low_battery_is_a_warning_in_words(lab, open_viewer):
    def drain(page_side):
        def pass_on(data):
            frame = msgspec.msgpack.decode(data, type=protocol.Frame)
            for event in frame.events:
                if isinstance(event, protocol.State):
                    event.battery = 0.15
            page_side.send(msgspec.msgpack.encode(frame))

        page_side.connect_to_server().on_message(pass_on)

    viewer = open_viewer(key="")
    viewer.page.route_web_socket("**/socket", drain)
    viewer.page.fill("[name=code]", code_for(lab, "observer"))
    viewer.sees("#notes", "battery is low")
    viewer.sees(".battery", "15%")
