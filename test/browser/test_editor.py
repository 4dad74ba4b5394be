"""People furnish the scene and draw zones and goals, at a desk, together and in a headset."""

import base64
import math

import cv2
import numpy as np
import pytest
import trimesh
import vr_actions as vr
from editing import Desk, nodes, with_empty_scene

from veto_robit.model import model_files
from veto_server.scene.nodes import CATALOGUE
from veto_teleop_vr.dialling import pair
from veto_teleop_vr.scene_client import SceneClient, adding

ROSIE = "rosie: {model: patrolbot, driver: aria, port: sim"
MARKUP = "<img src=x>&amp;"
SIZE = (960, 540)
UNMAPPED_BOX = {"x": 5.0, "y": 3.65}
DROP = """([name, data]) => {
  const dataTransfer = new DataTransfer();
  dataTransfer.items.add(new File([Uint8Array.from(atob(data), c => c.charCodeAt(0))], name));
  document.body.dispatchEvent(new DragEvent("drop", {dataTransfer, bubbles: true}));
}"""


def blocks(*parts):
    """A .glb of boxes, each in a material of its own: (extents, centre, colour), with y up."""
    scene = trimesh.Scene()
    for extents, centre, colour in parts:
        box = trimesh.creation.box(extents).apply_translation(centre)
        material = trimesh.visual.material.PBRMaterial(baseColorFactor=[*colour, 255])
        box.visual = trimesh.visual.TextureVisuals(material=material)
        scene.add_geometry(box)
    return scene.export(file_type="glb")


# Far from its origin, as exported models often are.
ARCH = blocks(
    ((0.1, 1.5, 0.1), (9.0, 5.75, 0), (200, 40, 40)),
    ((0.1, 1.5, 0.1), (11.0, 5.75, 0), (40, 200, 40)),
    ((2.1, 0.1, 1.2), (10.0, 6.55, 0), (40, 40, 200)),
)


@pytest.fixture(scope="module")
def lab(start_lab, office_lab, tmp_path_factory):
    """Rosie has the open lobby ahead and an unmapped box to her right. Piper has her own mesh."""
    folder = tmp_path_factory.mktemp("model")
    (folder / "body.glb").write_bytes(blocks(((0.5, 1.0, 0.4), (0, 0.5, 0), (255, 0, 255))))
    model = folder / "peoplebot.yaml"
    model.write_text(model_files()["peoplebot"].read_text() + "mesh: body.glb\n")
    text = office_lab().replace(ROSIE, ROSIE + ", start: [4.0, 4.4, 0]")
    return start_lab(text.replace("model: peoplebot", f"model: {model}, start: [3.4, 7.0, 0]"))


@pytest.fixture
def script(lab):
    """Each test starts with an empty scene."""
    return with_empty_scene(lab)


async def edit(client, changes):
    for first in range(0, len(changes), 25):
        await SceneClient(client).edit(*changes[first : first + 25])


def add(script, *changes):
    script(lambda client: edit(client, changes))


def place_of(viewer, name):
    node = nodes(viewer)[name]
    return node["x"], node["y"]


def handle(viewer, kind, index=0):
    viewer.let_pass("(veto.xrFrames || veto.frames)", 1)
    found = f"veto.editor.handles.find(h => h.kind == '{kind}' && h.index == {index})"
    return viewer.read(found)["at"]


def test_furniture_is_placed_changed_grouped_and_undone_and_no_robot_moves(
    lab, script, open_viewer
):
    viewer = open_viewer(size=SIZE)
    viewer.take("rosie")
    desk = Desk(viewer)

    desk.push("Bench")
    desk.mouse.move(*desk.pixel(5.5, 5.2))
    viewer.until("veto.editor.objects == 1")
    assert script(lambda client: SceneClient(client).nodes()) == {}, "a preview is not sent"
    desk.click(5.5, 5.2)
    assert place_of(viewer, "Bench") == pytest.approx((5.5, 5.2), abs=0.05)

    revision = viewer.read("veto.editor.revision")
    desk.drag((5.225, 5.2, 0.4), (4.725, 4.9, 0.4))
    assert place_of(viewer, "Bench") == pytest.approx((5.0, 4.9), abs=0.05)
    assert viewer.read("veto.editor.revision") == revision + 1, "a drag is one edit"

    desk.push("Snap")
    desk.drag(handle(viewer, "turn"), (5.02, 3.9))
    assert nodes(viewer)["Bench"]["yaw"] == pytest.approx(-math.pi / 2, abs=1e-6)
    centre, grip = np.array([*place_of(viewer, "Bench"), 0]), handle(viewer, "scale")
    desk.drag(grip, centre + (grip - centre) * 0.6)
    assert nodes(viewer)["Bench"]["scale"] == pytest.approx(0.6)
    x, y, _ = handle(viewer, "raise")
    desk.drag((x, y, 0), (x, y, 0.5))
    assert nodes(viewer)["Bench"]["z"] == pytest.approx(0.5, abs=0.11)
    desk.type("Height", "0")
    desk.type("Name", MARKUP)

    # With the lease in hand, each of these would otherwise move Rosie or send her off.
    desk.keys.down("ArrowUp")
    assert not viewer.read("veto.driving")
    desk.keys.up("ArrowUp")
    assert place_of(viewer, MARKUP)[0] == pytest.approx(centre[0] + 0.1)
    desk.keys.press("g")
    viewer.row("rosie").get_by_role("button", name="Go to").click()
    desk.keys.down("Shift")
    desk.drag((4.2, 5.3), (4.2, 5.0))
    desk.keys.up("Shift")
    assert viewer.read("[veto.going, veto.aiming]") == [False, False]

    desk.push("Scene")
    desk.push(MARKUP)
    desk.keys.press("Control+d")
    desk.page.get_by_role("button", name=MARKUP, exact=True).click(modifiers=["Shift"])
    desk.keys.press("Control+g")
    before = nodes(viewer)
    assert before[MARKUP]["parent"] == before[f"{MARKUP} 2"]["parent"] == before["Group"]["id"]
    assert desk.page.locator("#editor img").count() == 0
    desk.page.get_by_role("treeitem", name="Group", selected=True).wait_for()
    desk.type("Heading", "180")
    assert place_of(viewer, MARKUP) == pytest.approx([before[f"{MARKUP} 2"][k] for k in "xy"])
    desk.keys.press("Delete")
    assert nodes(viewer) == {}
    for key, count in (("Control+z", 3), ("Control+Shift+z", 0), ("Control+z", 3)):
        desk.keys.press(key)
        viewer.until(f"veto.editor.nodes.length == {count}")

    desk.push(MARKUP)
    desk.page.get_by_label("Scale").press("Space")
    viewer.until("veto.robots.rosie.stopped")
    desk.page.click("#reset")
    viewer.until("!veto.robots.rosie.stopped")
    assert tuple(lab.true_pose("rosie")) == pytest.approx((4.0, 4.4, 0), abs=0.01)


def test_zones_and_goals_are_drawn_with_a_finger(script, open_viewer):
    viewer = open_viewer(device="phone", size=SIZE)
    desk = Desk(viewer, view="3")

    def tap(*corners):
        for corner in corners:
            desk.page.touchscreen.tap(*desk.pixel(*corner))

    def corners(name):
        return np.array([[at["x"], at["y"]] for at in nodes(viewer)[name]["corners"]])

    square = [(10, 5), (15, 5), (15, 10), (10, 10)]
    desk.push("Keep out")
    tap(square[0], square[1], square[3], square[2], square[0])
    viewer.sees("#notes", "crosses itself")
    for _ in range(2):
        desk.push("Undo")
    tap(square[2], square[3], square[0])
    assert corners("Keep-out zone") == pytest.approx(np.array(square), abs=0.1)

    desk.drag(handle(viewer, "corner", 2), (16, 11))
    desk.drag(handle(viewer, "edge", 0), (12.5, 3))
    reshaped = np.array([(10, 5), (12.5, 3), (15, 5), (16, 11), (10, 10)])
    assert corners("Keep-out zone") == pytest.approx(reshaped, abs=0.1)
    desk.drag(handle(viewer, "corner", 1), (15, 5))
    assert len(corners("Keep-out zone")) == 4

    desk.push("Hazard")
    tap((3, 3), (6, 3), (5.2, 5.5))
    desk.push("Finish")
    viewer.sees("#hazard", "Hazard zone")

    desk.push("Goal")
    desk.drag((7, 8), (7, 10))
    desk.keys.type("Post room\n")
    assert nodes(viewer)["Post room"]["yaw"] == pytest.approx(math.pi / 2, abs=0.05)
    desk.page.click("#editor-open")
    viewer.take("rosie")
    desk.keys.press("g")
    viewer.sees("#places button", "Post room")


def test_two_people_edit_together_and_an_observer_watches(lab, script, open_viewer):
    async def observers_key(client):
        return (await pair(lab.url, (await client.invite("observer")).code)).partition("#")[2]

    add(script, adding("object", "Box", asset="box", x=5.5, y=5.2))
    ada, bo = (Desk(open_viewer(name, size=(640, 360))) for name in ("Ada", "Bo"))
    grip = (5.5, 5.2, 0.4)

    # Both hold it at once. The one who lets go last decides, for both.
    ada.hold(grip, (5.5, 4.4, 0.4))
    bo.hold(grip, (4.5, 5.0, 0.4))
    ada.mouse.up()
    assert place_of(ada.viewer, "Box") == pytest.approx((5.5, 4.4), abs=0.1)
    bo.mouse.up()
    assert place_of(bo.viewer, "Box") == pytest.approx((4.5, 5.0), abs=0.1)
    ada.viewer.until(f"veto.editor.revision == {bo.viewer.read('veto.editor.revision')}")
    assert nodes(ada.viewer) == nodes(bo.viewer)

    ada.hold((4.5, 5.0, 0.4), grip)
    bo.keys.press("Delete")
    ada.viewer.sees("#notes", "Box was removed while you held it")
    ada.mouse.up()
    assert nodes(ada.viewer) == {}
    bo.keys.press("Control+z")
    ada.viewer.until("veto.editor.objects == 1")

    # A refused edit snaps back.
    bo.page.close()
    add(script, adding("goal", "Here", x=5, y=4.4), adding("goal", "There", x=7, y=4.4))
    ada.viewer.until("veto.editor.nodes.length == 3")
    ada.keys.press("Escape")
    ada.viewer.let_pass("veto.frames", 1)
    ada.click(5, 4.4)
    ada.viewer.until("document.querySelector('#editor [aria-label=Name]').value == 'Here'")
    ada.type("Name", "There")
    ada.viewer.sees("#notes", "There is a goal named 'There' already")
    assert set(nodes(ada.viewer)) == {"Box", "Here", "There"}

    ada.page.close()
    observer = open_viewer("Cy", key=script(observers_key))
    observer.until("window.veto?.editor.objects == 1")
    observer.page.keyboard.press("e")
    assert not observer.read("veto.editor.open")
    assert observer.page.locator("#editor-open").is_hidden()


def test_own_models_warnings_and_the_cost_of_many_objects(lab, script, open_viewer):
    viewer = open_viewer(size=SIZE, textured=True)
    desk = Desk(viewer)
    viewer.until("veto.editor.ownBodies == 'peoplebot'")

    def drawn():
        viewer.let_pass("veto.frames", 1)
        return viewer.read("[veto.drawCalls, veto.triangles]")

    vr.set_drawn(viewer, True)
    viewer.let_pass("veto.frames", 2)
    picture = cv2.imdecode(np.frombuffer(desk.page.screenshot(), np.uint8), cv2.IMREAD_COLOR)
    assert cv2.inRange(picture, (150, 0, 150), (255, 60, 255)).any(), "Piper's mesh is magenta"
    vr.set_drawn(viewer, False)

    desk.page.evaluate(DROP, ["notes.glb", base64.b64encode(b"hello").decode()])
    viewer.sees("#notes", "not a .glb")
    desk.page.evaluate(DROP, ["cut.glb", base64.b64encode(ARCH[:-40]).decode()])
    viewer.sees("#notes", "cut.glb was not added")
    with desk.page.expect_file_chooser() as chooser:
        desk.push("Your .glb")
    chooser.value.set_files({"name": "Arch.glb", "mimeType": "model/gltf-binary", "buffer": ARCH})
    viewer.sees("#hint", "Arch")
    desk.click(*UNMAPPED_BOX.values())
    arch = nodes(viewer)["Arch"]
    desk.push("Arch")
    desk.push("Remove from catalogue")
    viewer.sees("#notes", "Arch was not removed")
    desk.push("Cancel")
    viewer.errors[:] = [error for error in viewer.errors if "status of 4" not in error]

    # The box stands under the arch, not on it, so its spheres stay.
    viewer.until("veto.editor.models == 1 && veto.spheres > 0")
    drawn()
    assert viewer.read("veto.editor.warned") == []
    add(script, adding("object", "Crate", asset="box", scale=1.6, **UNMAPPED_BOX))
    viewer.until("veto.editor.warned == 'Crate' && veto.spheres == 0")

    desk.keys.press("e")
    calls, triangles = drawn()
    spots = [{"x": 1 + n % 20 * 1.2, "y": 8.5 + n // 20 * 0.7} for n in range(200)]
    add(
        script,
        *(adding("object", "", asset=[*CATALOGUE][n % 12], **at) for n, at in enumerate(spots)),
    )
    add(script, *(adding("object", "", asset=arch["asset"], **at) for at in spots[:25]))
    viewer.until("veto.editor.objects == 227")
    many_calls, many_triangles = drawn()
    print(f"{calls} calls, then {many_calls}, for {many_triangles - triangles} more triangles")
    assert many_calls <= calls
    assert 20_000 < many_triangles - triangles < 100_000


def drag_in_vr(viewer, start, end):
    vr.point_at(viewer, *start)
    vr.press(viewer, True)
    vr.point_at(viewer, *end)
    vr.press(viewer, False)


def test_a_controller_furnishes_life_size_and_a_hand_draws_on_the_model(lab, script, open_viewer):
    viewer = open_viewer(device="headset", size=(320, 160))
    viewer.take("rosie")
    vr.enter_vr(viewer)
    vr.choose(viewer, "Edit", "Edit the scene", close=False)
    vr.choose(viewer, "Edit", "Furniture", close=False)
    vr.choose(viewer, "Edit", "Box")
    drag_in_vr(viewer, (4.6, 5.4), (5.6, 5.4))
    box = nodes(viewer)["Box"]
    assert (box["x"], box["y"], box["yaw"]) == pytest.approx((4.6, 5.4, 0), abs=0.1)
    drag_in_vr(viewer, handle(viewer, "turn"), (4.6, 6.4))
    assert nodes(viewer)["Box"]["yaw"] == pytest.approx(math.pi / 2, abs=0.1)

    # A controller that is lost in the middle of a drag drops nothing.
    vr.point_at(viewer, 4.6, 5.4, 0.4)
    vr.press(viewer, True)
    vr.point_at(viewer, 3.6, 5.4, 0.4)
    assert place_of(viewer, "Box")[0] == pytest.approx(3.6, abs=0.1)
    viewer.in_vr("headset.primaryInputMode = 'hand'")
    assert place_of(viewer, "Box") == (box["x"], box["y"])

    # Outside the editor, this pinch would be the robot's joystick.
    drag_in_vr(viewer, (4.6, 5.4, 0.4), (3.6, 5.4, 0.4))
    assert place_of(viewer, "Box") == pytest.approx((3.6, 5.4), abs=0.15)
    vr.choose(viewer, "Edit", "Rename", close=False)
    vr.type_text(viewer, "x")
    viewer.until("veto.editor.selected == 'x'")
    vr.choose(viewer, "Edit", "Undo", close=False)
    viewer.until("veto.editor.selected == 'Box'")

    vr.choose(viewer, "Edit", "Hazard zone", close=False)
    vr.choose(viewer, "View", "Table-top model")
    triangle = [(10, 6), (16, 6), (13, 11)]
    for corner in (*triangle, triangle[0]):
        vr.click_on(viewer, vr.in_room(viewer, *corner))
    drawn = [(at["x"], at["y"]) for at in nodes(viewer)["Hazard zone"]["corners"]]
    assert np.array(drawn) == pytest.approx(np.array(triangle), abs=0.6)
    assert tuple(lab.true_pose("rosie")) == pytest.approx((4.0, 4.4, 0), abs=0.01)
