import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from veto_common.errors import InputError
from veto_study.trials.study_file import load_study

STUDY = """\
version: 1
visits: 2
tasks:
  maze: {kind: navigation, lab: lab.yaml, finish: [3, 4]}
conditions:
  vr: {display: vr, braking: false}
  rov: {display: rov, delay: 0.2, loss: 0.05, blackout: {every: 60, lasts: 5}}
questionnaires:
  nasa_tlx:
  sus: {wording: {q1: Our own words.}}
  extra:
    when: start
    questions:
      sick: {text: "How well do you feel?", scale: [-1, 1], step: 0.5, ends: [Ill, Well]}
      hand: {text: "Which hand?", choices: [Left, Right]}
      more: {text: "Anything else?"}
"""


@pytest.fixture(scope="module")
def load(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    (folder / "lab.yaml").touch()

    def load_text(text):
        (folder / "study.yaml").write_bytes(text.encode(errors="replace"))
        return load_study(folder / "study.yaml")

    return load_text


def test_a_study_is_read_however_it_was_saved(load):
    study = load(STUDY)
    assert (study.tasks["maze"].time_limit, study.conditions["rov"].blackout_lasts) == (1200, 5)
    assert study.questionnaires["sus"].questions[0].text == "Our own words."
    sick, hand, more = study.questionnaires["extra"].questions
    assert sick.choices == ("-1", "-0.5", "0", "0.5", "1")
    assert (sick.is_scale, hand.is_scale, hand.optional, more.optional) == (
        True,
        False,
        False,
        True,
    )
    saved = "\ufeff" + STUDY.replace("\n", "\r\n").replace("display: vr", "Display: VR")
    assert load(saved) == study


@pytest.mark.parametrize(
    ("old", "new", "line", "cause"),
    [
        ("version: 1", "version: 2", 1, "upgrade"),
        ("visits: 2", "visits: 3", 2, "evenly"),
        ("lab.yaml", "lob.yaml", 4, "no lab file"),
        ("finish: [3, 4]", "symbols: 3", 4, "unknown key 'symbols'"),
        ("  vr:", "  ../vr:", 6, "cannot be a name"),
        ("  rov:", "  VR:", 7, "already set on line 6"),
        ("delay: 0.2", "delay: 200", 7, "from 0 to 1"),
        ("lasts: 5", "lasts: 61", 7, "from 0.1 to 60"),
        ("delay: 0.2", "go_to: true", 7, "no floor"),
        ("nasa_tlx", "nasa_txl", 9, "did you mean 'nasa_tlx'"),
        ("step: 0.5", "step: 0.3", 14, "whole steps"),
        ("[Left, Right]", "[Left, Left]", 15, "different choices"),
    ],
)
def test_a_mistake_is_named_with_its_line(load, old, new, line, cause):
    with pytest.raises(InputError, match=cause) as error:
        load(STUDY.replace(old, new))
    assert error.value.line == line


@given(st.integers(0, len(STUDY)), st.integers(0, 12), st.text("[]{}:,-.e019 \nab\0", max_size=6))
def test_any_damage_gives_a_study_or_an_input_error(load, at, length, junk):
    with contextlib.suppress(InputError):
        assert load(STUDY[:at] + junk + STUDY[at + length :]).tasks
