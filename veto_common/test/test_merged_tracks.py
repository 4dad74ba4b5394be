import math
from types import SimpleNamespace

import pytest

from veto_common.merged_tracks import FADE_S, LIFE_S, MAX_TRACKS, MergedTracks


def walker(x, y):
    return [x, y, 1.0, 0.0, 0.25]


def news(robot, rows, people=()):
    return SimpleNamespace(robot=robot, rows=rows, ids=range(len(rows) // 5), people=people)


def places(merged, robots=(), now=0):
    return merged.current(robots, now).things[:, :2].tolist()


def test_what_two_robots_see_is_one_thing_but_a_pair_that_one_robot_tells_apart_is_two():
    merged = MergedTracks()
    merged.hear(news("rosie", walker(5.25, 0) + walker(9, 0)), now=0)
    merged.hear(news("piper", walker(5, 0) + walker(5, 0.375)), now=0)
    assert places(merged) == [[5, 0], [5, 0.375], [9, 0]]


def test_a_robot_of_the_lab_is_no_track_but_a_person_beside_it_is():
    merged = MergedTracks()
    merged.hear(news("rosie", walker(2.25, 0) + walker(2, 0.625)), now=0)
    assert places(merged, [(2, 0, 0.3)]) == [[2, 0.625]]


def test_tracks_go_when_their_robot_sees_none_or_falls_silent():
    merged = MergedTracks()
    merged.hear(news("rosie", walker(1, 0)), now=0)
    merged.hear(news("piper", walker(5, 0)), now=0)
    merged.hear(news("rosie", []), now=0)
    assert places(merged, now=LIFE_S / 2) == [[5, 0]]
    assert places(merged, now=LIFE_S) == []


@pytest.mark.parametrize(
    "bad", [walker(math.nan, 0), walker(0, math.inf), [0, 0, 1e30, 0, 1], [0, 0, 0, 0, -1]]
)
def test_what_cannot_be_a_track_is_left_out(bad):
    merged = MergedTracks()
    merged.hear(news("rosie", bad + walker(5, 0)), now=0)
    merged.hear(news("piper", walker(9, 0)[:-1]), now=0)
    assert places(merged) == [[5, 0]]


def test_a_flood_is_cut_short():
    merged = MergedTracks()
    for y, robot in enumerate(("rosie", "piper")):
        merged.hear(news(robot, [value for x in range(5000) for value in walker(x, y)]), now=0)
    assert len(places(merged)) == MAX_TRACKS


def test_what_any_sensor_calls_a_person_is_one():
    merged = MergedTracks()
    merged.hear(news("piper", walker(5, 0) + walker(9, 0)), now=0)
    merged.hear(news("rosie/camera", walker(5.25, 0), people=[0]), now=0)
    things, (person,) = merged.current((), 0)
    assert (things[:, 0].tolist(), person.x) == ([9], 5)


def test_a_person_keeps_their_number_and_heading_from_robot_to_robot_and_then_fades():
    merged = MergedTracks()
    merged.hear(news("rosie", [5, 0, 0, 1, 0.2], people=[0]), now=0)
    (first,) = merged.current((), 0).people
    merged.hear(news("piper", [5, 1.5, 0, 0, 0.2], people=[0]), now=1.5)
    (later,) = merged.current((), 1.5).people
    assert (later.number, later.y, later.heading) == (first.number, 1.5, pytest.approx(math.pi / 2))
    assert merged.current((), 1.4 + FADE_S).people == [later]
    assert merged.current((), 1.5 + FADE_S).people == []
