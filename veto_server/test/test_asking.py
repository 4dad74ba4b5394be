import contextlib
from collections import defaultdict

import pytest
from hypothesis import given
from hypothesis import strategies as st

from veto_server.asks import ASK_LIFE_S, PAUSE_AFTER_NO_S
from veto_server.relay import Relay, RequestError

ROBOTS, NAMES = ("rosie", "piper"), ("Ada", "Bo", "Cy")


class Lab(Relay):
    """Ada drives rosie. An operator's id is their name."""

    def __init__(self):
        super().__init__()
        self.answers = defaultdict(list)
        for robot in ROBOTS:
            self.join(robot)
            self.hear_robot(robot, stopped=False, now=0)
        self.take("rosie", "Ada", "Ada", now=0)
        self.take_changes()

    def asks_for(self, name, robot, now=0):
        self.ask(robot, name, name, now, self.answers[name].append)

    def driver(self, robot):
        lease = self.robots[robot].lease
        return lease and lease.operator_id

    def askers(self, robot):
        return [ask.operator_id for ask in self.asks.waiting(robot)]

    def run_to(self, now, present=NAMES, online=ROBOTS):
        for robot in online:
            self.hear_robot(robot, stopped=False, now=now)
        self.hear_viewer("viewer", present, [], now)
        self.expire(now)


@pytest.fixture
def lab():
    lab = Lab()
    lab.asks_for("Bo", "rosie")
    lab.asks_for("Cy", "rosie")
    assert lab.take_changes() == (True, [], [])
    return lab


def test_a_hand_over_ends_the_old_drive_and_leaves_the_others_asking(lab):
    assert not lab.may_drive("rosie", "Cy")
    lab.hand_over("rosie", "Ada", "Cy")
    assert lab.take_changes() == (True, ["rosie"], ["rosie"])
    assert [lab.may_drive("rosie", name) for name in NAMES] == [False, False, True]
    assert lab.answers == {"Bo": [], "Cy": [""]}
    assert lab.askers("rosie") == ["Bo"]


def test_only_the_driver_answers(lab):
    with pytest.raises(RequestError, match="Take control"):
        lab.hand_over("rosie", "Bo", "Bo")
    with pytest.raises(RequestError, match="Only the driver"):
        lab.decline("rosie", "Bo", "Cy", now=0)
    assert (lab.driver("rosie"), lab.askers("rosie")) == ("Ada", ["Bo", "Cy"])


@pytest.mark.parametrize(
    "how",
    [
        lambda lab: lab.withdraw("rosie", "Bo"),
        lambda lab: lab.leave("Bo"),
        lambda lab: lab.run_to(3, present=["Ada", "Cy"]),
        lambda lab: lab.take("piper", "Bo", "Bo", now=0),
    ],
)
def test_nobody_is_handed_a_robot_that_they_no_longer_ask_for(lab, how):
    how(lab)
    with pytest.raises(RequestError, match="still yours"):
        lab.hand_over("rosie", "Ada", "Bo")
    assert lab.driver("rosie") == "Ada"
    (refusal,) = lab.answers["Bo"]
    assert refusal


def test_after_a_no_the_asker_must_pause(lab):
    lab.decline("rosie", "Ada", "Bo", now=0)
    assert lab.answers["Bo"] == ["Ada keeps rosie."]
    with pytest.raises(RequestError, match="again in 7 s"):
        lab.asks_for("Bo", "rosie", now=PAUSE_AFTER_NO_S - 7)
    lab.asks_for("Bo", "rosie", now=PAUSE_AFTER_NO_S)
    assert lab.askers("rosie") == ["Cy", "Bo"]
    with pytest.raises(RequestError, match="already asked"):
        lab.asks_for("Bo", "rosie", now=PAUSE_AFTER_NO_S)


def test_silence_is_no_consent(lab):
    lab.run_to(ASK_LIFE_S - 1)
    assert lab.askers("rosie") == ["Bo", "Cy"]
    lab.run_to(ASK_LIFE_S + 1)
    assert (lab.driver("rosie"), lab.askers("rosie")) == ("Ada", [])
    assert lab.answers["Bo"] == ["Your request for rosie got no answer."]


@pytest.mark.parametrize(
    "how",
    [
        lambda lab: lab.release("rosie", "Ada"),
        lambda lab: lab.leave("Ada"),
        lambda lab: lab.run_to(3, present=["Bo", "Cy"]),
        lambda lab: lab.take("piper", "Ada", "Ada", now=0),
    ],
)
def test_however_a_lease_ends_the_earliest_asker_is_next(lab, how):
    how(lab)
    assert lab.take_changes() == (True, ["rosie"], ["rosie"])
    assert (lab.driver("rosie"), lab.askers("rosie")) == ("Bo", ["Cy"])
    with pytest.raises(RequestError, match="Bo is driving"):
        lab.take("rosie", "Ada", "Ada", now=3)


def test_an_offline_robot_is_given_to_nobody(lab):
    lab.run_to(1.5, online=["piper"])
    with pytest.raises(RequestError, match="offline"):
        lab.hand_over("rosie", "Ada", "Bo")
    lab.release("rosie", "Ada")
    assert lab.driver("rosie") is None
    assert lab.answers == {"Bo": ["rosie is offline."], "Cy": ["rosie is offline."]}


def test_two_drivers_swap_their_robots():
    lab = Lab()
    lab.asks_for("Bo", "piper")
    assert (lab.driver("piper"), lab.answers["Bo"]) == ("Bo", [""])
    lab.asks_for("Bo", "rosie")
    lab.asks_for("Ada", "piper")
    assert lab.may_drive("piper", "Bo")
    lab.hand_over("rosie", "Ada", "Bo")
    assert (lab.driver("rosie"), lab.driver("piper")) == ("Bo", "Ada")
    assert lab.take_changes().passed_on == ["rosie", "piper"]


def test_seizing_jumps_the_queue_and_keeps_a_stop(lab):
    lab.note_stop("rosie", "Ada")
    lab.seize("rosie", "Cy", "Cy", now=0)
    assert lab.take_changes() == (True, ["rosie"], ["rosie"])
    assert (lab.driver("rosie"), lab.askers("rosie")) == ("Cy", ["Bo"])
    assert lab.robots["rosie"].lease.seized
    assert not lab.may_drive("rosie", "Cy")
    lab.release("rosie", "Cy")
    assert not lab.robots["rosie"].lease.seized


ACTIONS = {
    "take": lambda lab, robot, who, _other, now: lab.take(robot, who, who, now),
    "seize": lambda lab, robot, who, _other, now: lab.seize(robot, who, who, now),
    "ask": lambda lab, robot, who, _other, now: lab.asks_for(who, robot, now),
    "withdraw": lambda lab, robot, who, _other, _now: lab.withdraw(robot, who),
    "hand over": lambda lab, robot, who, other, _now: lab.hand_over(robot, who, other),
    "decline": lambda lab, robot, who, other, now: lab.decline(robot, who, other, now),
    "release": lambda lab, robot, who, _other, _now: lab.release(robot, who),
    "leave": lambda lab, _robot, who, _other, _now: lab.leave(who),
    "fall silent": lambda lab, robot, who, other, now: lab.run_to(now, [who, other], [robot]),
}
STEP = st.tuples(*map(st.sampled_from, ([*ACTIONS, "ask", "ask"], ROBOTS, NAMES, NAMES)))


@given(st.lists(STEP, min_size=10, max_size=40))
def test_whatever_people_do_each_lost_lease_stops_its_robot_and_each_ask_is_answered_once(steps):
    lab, asked = Lab(), 0
    for now, (action, robot, who, other) in enumerate(steps):
        before = {name: lab.driver(name) for name in ROBOTS}
        with contextlib.suppress(RequestError):
            ACTIONS[action](lab, robot, who, other, now)
            asked += action == "ask"
        lost = {name for name, driver in before.items() if driver not in (None, lab.driver(name))}
        assert set(lab.take_changes().ended_leases) == lost
        assert lab.driver("rosie") is None or lab.driver("rosie") != lab.driver("piper")
        assert all(
            lab.driver(ask.robot) not in (None, ask.operator_id) for ask in lab.asks.waiting()
        )
        assert sum(map(len, lab.answers.values())) + len(lab.asks.waiting()) == asked
