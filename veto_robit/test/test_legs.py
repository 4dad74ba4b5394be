"""People are told from other things that move."""

import pytest

LEGS = [(3.5, -1.0, 0.06), (3.4, -0.75, 0.06)]


def people_in(room):
    return room.robit.around.people.current


def test_two_legs_that_walk_are_a_person_who_stays_one_while_standing(room):
    room.things, room.velocity = list(LEGS), (-0.7, 0.3)
    room.let_go(1.5)
    (walker,) = people_in(room)
    assert (walker.vx, walker.vy) == pytest.approx((-0.7, 0.3), abs=0.2)
    room.velocity = (0.0, 0.0)
    room.let_go(20)
    (standing,) = people_in(room)
    assert standing.place_at(room.now) == pytest.approx(room.things[0][:2], abs=0.3)
    room.things = []
    room.let_go(3)
    assert people_in(room) == []


@pytest.mark.parametrize("radius", [0.08, 0.35], ids=["a ball", "a trolley"])
def test_other_things_that_move_are_tracked_and_are_nobody(room, radius):
    room.things, room.velocity = [(3.5, -1.0, radius)], (-0.7, 0.3)
    room.let_go(2)
    assert (len(room.robit.around.tracker.tracks), people_in(room)) == (1, [])


def test_the_legs_of_a_chair_are_nobody(room):
    room.things = list(LEGS)
    room.let_go(5)
    assert people_in(room) == []
