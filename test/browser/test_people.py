"""Several browsers in one lab."""

import cv2
import numpy as np

MARKUP = "<img src=x onerror=alert(1)>"


def test_two_people_ask_hand_over_seize_invite_and_remove(open_viewer, lab):
    ada = open_viewer("Ada", size=(640, 480))
    ada.page.keyboard.press("o")
    ada.page.click("#people .roles :text('operator')")
    ada.sees("#people .terms", "For operators")
    picture = np.frombuffer(ada.page.locator("#people canvas").screenshot(), np.uint8)
    grey = cv2.resize(cv2.imdecode(picture, cv2.IMREAD_GRAYSCALE), None, fx=3, fy=3)
    scanned = cv2.QRCodeDetector().detectAndDecode(grey)[0]
    address, code = (ada.page.inner_text(f"#people .{part}") for part in ("address", "code"))
    assert scanned == f"{address}/#{code.replace(' ', '')}"
    ada.page.click("#people .card button")

    bo = open_viewer(MARKUP, key=scanned.partition("#")[2])
    bo.row("rosie").wait_for()
    bo.until("window.veto?.levelLoaded && veto.role == 'operator' && veto.robots.rosie?.live")
    ada.sees("#people li", MARKUP)
    assert ada.page.inner_text("#people-open .count") == "2"
    ada.take("rosie")
    bo.pick("rosie")
    bo.sees("[data-robot=rosie] .control", "Ask for control")
    assert not bo.row("rosie").locator(".seize").is_visible()
    # Both follow rosie, so each stands in the other's eyes.
    ada.until("veto.avatars.length == 1 && veto.avatars[0].opacity == 0")

    bo.page.keyboard.press("Enter")
    ada.sees("#notes", f"{MARKUP} asks for rosie")
    ada.sees("#people li", "Operator · at a screen · asks for rosie")
    assert ada.page.locator("img").count() == 0
    bo.page.click("#notes :text('Withdraw')")
    ada.until("!document.querySelector('#notes .banner')")
    bo.sees("[data-robot=rosie] .control", "Ask for control")
    bo.page.keyboard.press("Enter")
    bo.page.keyboard.down("a")
    ada.page.click("#notes button:text('Hand over')")
    bo.sees("#hint", "Let go, then press again")
    assert bo.read("[veto.lease, veto.driving]") == ["rosie", False]
    bo.page.keyboard.up("a")

    ada.sees("[data-robot=rosie] .control", "Ask for control")
    ada.page.keyboard.press("Enter")
    bo.page.click("#notes button:text('Keep')")
    ada.sees("#notes", f"{MARKUP} keeps rosie")
    ada.row("rosie").locator(".seize").click()
    ada.sees("#notes", "Take rosie from")
    assert bo.read("veto.lease") == "rosie"
    ada.page.click("#notes button:text('Take it')")
    bo.sees("#notes", "They took it from you as an admin")
    ada.until("veto.lease == 'rosie'")

    ada.page.click("#people .doom:visible")
    ada.page.click("#people .confirm:visible :text('Remove')")
    bo.sees("#curtain", "Ada has removed you")
    ada.until("veto.people.length == 1 && veto.avatars.length == 0")
