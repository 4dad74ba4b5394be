from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from veto_common.config import load_yaml, parse_yaml
from veto_common.errors import InputError

FILE = Path("lab.yaml")


def section(text, keys=("speed", "name", "on")):
    return parse_yaml(text, FILE, "the file").section(keys)


def test_an_unknown_key_names_its_line_and_the_likely_one():
    with pytest.raises(InputError, match=r"lab.yaml:2: unknown key 'sped'.*did you mean 'speed'"):
        section("name: a\nsped: 1\n")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("speed: fast", "1: speed must be a number, not 'fast'"),
        ("speed: 1,5", "write decimals with a point"),
        ("speed: .nan", "must be a number"),
        ("speed: 1e999", "must be a number"),
        ("speed: 11", "from 0 to 10"),
        ("speed:", "has no value"),
        ("speed: [1]", "not a list"),
        ("speed: 1\nSpeed: 2", "2: 'Speed' was already set on line 1"),
        ("name: a", "needs 'speed'"),
        ("name:\n\tspeed: 1", "2: .*indented with a tab"),
        ("speed: " + "[" * 5000, "nest more than"),
        ("", "empty"),
    ],
)
def test_bad_values_say_what_is_wrong(text, message):
    with pytest.raises(InputError, match=message):
        section(text)["speed"].number(0, 10)


def test_scalars_stay_as_written():
    values = section("NAME: 007\non: Off")
    assert values["name"].text() == "007"
    assert values["on"].flag() is False


def test_merges_are_overridden_by_own_keys():
    top = parse_yaml("a: &a {x: 1, y: 2}\nb: {<<: *a, y: 3}", FILE, "it").entries()
    assert {key: value.integer() for key, value in top["b"].entries().items()} == {"x": 1, "y": 3}


def test_merges_of_merges_do_not_multiply():
    lines = ["k0: &k0 {x: 1}"]
    lines += [f"k{n}: &k{n} {{<<: [{', '.join([f'*k{n - 1}'] * 9)}]}}" for n in range(1, 25)]
    assert list(parse_yaml("\n".join(lines), FILE, "it").entries()["k24"].entries()) == ["x"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_files_read_the_same_however_they_were_saved(tmp_path, encoding, newline):
    path = tmp_path / "lab.yaml"
    path.write_bytes(f"name: Büro\t{newline}speed:\t2{newline}".encode(encoding))
    values = load_yaml(path, "it").section(None)
    assert (values["name"].text(), values["speed"].number()) == ("Büro", 2)


@given(st.text(alphabet="ab:-[]{},&*<!|>'\"\\U#%? \t\n1.\x07", max_size=40))
def test_any_text_gives_values_or_an_input_error(text):
    try:
        numbers = [value.number() for value in parse_yaml(text, FILE, "it").entries().values()]
    except InputError as error:
        numbers, message = [], str(error)
        assert message.startswith("lab.yaml")
    assert all(isinstance(number, float) for number in numbers)
