"""Edits, conflicts, and undo and redo, on real files."""

import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from veto_server.scene import tree as limits
from veto_server.scene.changes import Change
from veto_server.scene.editor import Editor, Operator
from veto_server.scene.nodes import CATALOGUE, Node, SceneError
from veto_server.scene.store import Store
from veto_server.scene.tree import Tree

ANN, BOB = Operator("1", "Ann"), Operator("2", "Bob")
SQUARE = ((0.0, 0.0), (1.0, 0.0), (1.0, 1.0), (0.0, 1.0))


@pytest.fixture
def editor(tmp_path):
    return Editor(Store(tmp_path / "lab.scene.json"))


def add(node_id, kind="group", **values):
    return Change("add", Node(node_id, kind, **{"name": node_id.title(), **values}))


def bench(node_id="bench", **values):
    return add(node_id, "object", asset="bench", **values)


def put(node_id, *fields, **values):
    return Change("set", Node(node_id, "", **values), fields or [*values])


def remove(node_id):
    return Change("remove", Node(node_id, ""))


def nodes(editor):
    return editor.contents.tree.nodes


def test_poses_and_scales_are_relative_to_parents(editor):
    children = [
        add("pit", "keep_out", parent="room", x=1.0, points=SQUARE),
        add("door", "goal", parent="pit", y=1.0, yaw=0.5),
    ]
    editor.edit(ANN, [*children, add("room", x=10.0, yaw=math.pi / 2, scale=2.0)])
    tree = editor.contents.tree
    assert [*tree.placed] == ["room", "pit", "door"]
    assert sum(tree.zones[0].points, ()) == pytest.approx((10, 2, 10, 4, 8, 4, 8, 2))
    (goal,) = tree.goals
    assert (goal.x, goal.y, goal.yaw) == pytest.approx((8, 2, math.pi / 2 + 0.5))
    editor.edit(ANN, [put("room", "position", x=20.0)])
    assert editor.contents.tree.goals[0].x == pytest.approx(18)


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (add("room"), "id 'room' already"),
        (add("a b"), "letters, digits"),
        (add("a", "moat"), "unknown kind"),
        (add("a", "wall"), "needs 2 ends"),
        (add("a", parent="nowhere"), "id 'nowhere', is not"),
        (add("a", name="x" * 65), "at most 64"),
        (add("a", name="two\nlines"), "line breaks"),
        (add("a", name="\u202etxt"), "control"),
        (add("a", x=math.nan), "not finite"),
        (add("a", scale=math.nan), "scale from"),
        (add("a", points=SQUARE), "no zone"),
        (add("a", asset="bench"), "no object"),
        (add("a", "object", asset="piano"), "asset 'piano'"),
        (add("a", "goal", name=" "), "needs a name"),
        (add("a", "goal", name="Door"), "goal named 'Door' already"),
        (add("a", "hazard", points=((0, 0),)), "2 to 200 corners"),
        (add("a", "hazard", points=((0, 0), (math.inf, 0))), "not finite"),
        (add("a", "hazard", points=((1, 1), (1, 1))), "too small"),
        (add("a", "keep_out", points=((0, 0), (1, 1), (2, 2))), "in a line"),
        (add("a", "keep_out", points=((0, 0), (1, 1e-4), (2, 0))), "too thin"),
        (add("a", "keep_out", points=((0, 0), (1, 1), (1, 0), (0, 1))), "crosses itself"),
        (put("room", parent="door"), "inside itself"),
        (put("room", parent="room"), "inside itself"),
        (put("room", "kind"), "cannot be set"),
        (put("nobody", yaw=1.0), "not in the scene"),
        (Change("move", Node("room", "")), "no change"),
    ],
)
def test_one_bad_change_refuses_the_whole_edit(editor, tmp_path, change, reason):
    editor.edit(ANN, [add("room"), add("door", "goal", parent="room")])
    before, stored = editor.contents, (tmp_path / "lab.scene.json").read_bytes()
    with pytest.raises(SceneError, match=reason):
        editor.edit(ANN, [bench(), change])
    assert editor.contents is before
    assert (tmp_path / "lab.scene.json").read_bytes() == stored


def test_limits():
    def make(count, kind, chained=False, **values):
        made = [
            Node(f"n{n}", kind, f"N{n}", f"n{n - 1}" if chained and n else "", **values)
            for n in range(count)
        ]
        return Tree({node.id: node for node in made}, CATALOGUE)

    ring = tuple((math.cos(n / 32), math.sin(n / 32)) for n in range(200))
    for most, kind, values in [
        (limits.MAX_NODES, "object", {"asset": "box"}),
        (limits.MAX_DEPTH, "group", {"chained": True}),
        (limits.MAX_ZONES, "hazard", {"points": SQUARE}),
        (limits.MAX_GOALS, "goal", {}),
        (limits.MAX_ALL_CORNERS // 200, "keep_out", {"points": ring}),
        (1, "group", {"chained": True, "scale": 20.0}),
        (1, "group", {"chained": True, "x": 1e7}),
    ]:
        assert len(make(most, kind, **values).placed) == most
        with pytest.raises(SceneError):
            make(most + 1, kind, **values)


def test_for_each_field_the_last_edit_wins(editor):
    editor.edit(ANN, [bench()])
    editor.edit(ANN, [put("bench", "position", "name", x=1.0, name="Mine")])
    editor.edit(BOB, [put("bench", "position", "yaw", x=2.0, yaw=3.0)])
    assert nodes(editor)["bench"] == Node("bench", "object", "Mine", "", "bench", x=2.0, yaw=3.0)


def test_an_edit_to_a_removed_node_says_who_removed_it(editor):
    editor.edit(ANN, [add("room"), bench(parent="room"), bench("stool", parent="room")])
    editor.edit(BOB, [remove("room"), remove("stool")])
    assert not nodes(editor)
    for change in (put("bench", yaw=1.0), remove("bench")):
        with pytest.raises(SceneError, match="Bob has removed 'Bench'"):
            editor.edit(ANN, [change])


def test_undo_takes_back_only_ones_own_fields(editor):
    editor.edit(BOB, [bench()])
    editor.edit(ANN, [put("bench", "position", x=1.0)])
    editor.edit(BOB, [put("bench", yaw=2.0)])
    editor.undo(ANN)
    assert (nodes(editor)["bench"].x, nodes(editor)["bench"].yaw) == (0, 2)
    editor.redo(ANN)
    assert (nodes(editor)["bench"].x, nodes(editor)["bench"].yaw) == (1, 2)
    editor.undo(ANN)
    editor.edit(ANN, [put("bench", name="New")])
    with pytest.raises(SceneError, match="nothing to redo"):
        editor.redo(ANN)


@pytest.mark.parametrize(
    ("mine", "theirs", "reason"),
    [
        (put("bench", yaw=1.0), put("bench", yaw=2.0), "Bob has since changed 'Bench'"),
        (put("bench", yaw=1.0), put("bench", parent=""), "Bob has since changed 'Bench'"),
        (put("bench", parent=""), put("bench", scale=2.0), "Bob has since changed 'Bench'"),
        (put("bench", yaw=1.0), remove("bench"), "Bob has since removed 'Bench'"),
        (add("new"), put("new", yaw=1.0), "Bob has since changed 'New'"),
        (add("new"), add("child", parent="new"), "Bob has since changed 'Child'"),
        (remove("bench"), remove("room"), "parent of 'Bench'"),
        (put("bench", parent=""), put("room", parent="bench"), "inside itself"),
    ],
)
def test_a_step_that_another_has_overtaken_is_passed_over(editor, mine, theirs, reason):
    editor.edit(BOB, [add("room"), bench(parent="room")])
    editor.edit(ANN, [add("first")])
    editor.edit(ANN, [mine])
    editor.edit(BOB, [theirs])
    before = editor.contents
    with pytest.raises(SceneError, match=f"{reason}.* cannot be undone"):
        editor.undo(ANN)
    assert editor.contents is before
    editor.undo(ANN)
    assert "first" not in nodes(editor)


IDS = st.sampled_from("abcde")
PARENTS = st.sampled_from(["", "", *"abc"])
CHANGES = st.one_of(
    st.builds(add, IDS, parent=PARENTS),
    st.builds(put, IDS, parent=PARENTS),
    st.builds(put, IDS, yaw=st.floats(-4, 4)),
    st.builds(remove, IDS),
)
EDITS = st.lists(CHANGES, min_size=1, max_size=2)


class Unstored(Store):
    def claim(self):
        pass

    def save(self, contents):
        pass


@settings(max_examples=60)
@given(st.lists(EDITS, min_size=5, max_size=20))
def test_undoing_all_and_redoing_all_passes_through_the_same_scenes(tmp_path_factory, edits):
    editor = Editor(Unstored(tmp_path_factory.getbasetemp() / "none.json"))
    scenes = [{}]
    for changes in [[add("a"), add("b", parent="a")], *edits]:
        try:
            editor.edit(ANN, changes)
        except SceneError:
            continue
        if nodes(editor) != scenes[-1]:
            scenes.append(nodes(editor))
    for scene in reversed(scenes[:-1]):
        editor.undo(ANN)
        assert nodes(editor) == scene
    for scene in scenes[1:]:
        editor.redo(ANN)
        assert nodes(editor) == scene


@settings(max_examples=60)
@given(st.lists(st.tuples(st.booleans(), EDITS | st.sampled_from(["undo", "redo"])), min_size=15))
def test_two_operators_always_leave_a_sound_tree(tmp_path_factory, deeds):
    editor = Editor(Unstored(tmp_path_factory.getbasetemp() / "none.json"))
    for is_ann, deed in [(True, [add("a"), add("b", parent="a")]), *deeds]:
        who, before = ANN if is_ann else BOB, editor.contents
        try:
            getattr(editor, deed)(who) if isinstance(deed, str) else editor.edit(who, deed)
        except SceneError:
            assert editor.contents is before
        assert editor.contents.tree.placed == Tree(nodes(editor), CATALOGUE).placed
