import pytest

from veto_server.relay import Relay, RequestError


@pytest.fixture
def relay():
    relay = Relay()
    for robot in ("rosie", "piper"):
        relay.join(robot)
        relay.hear_robot(robot, stopped=False, now=0)
    relay.take("rosie", "id-ada", "Ada", now=0)
    relay.take_changes()
    return relay


def test_only_the_lease_holder_drives(relay):
    with pytest.raises(RequestError, match="Ada is driving rosie"):
        relay.take("rosie", "id-bo", "Bo", now=0)
    relay.release("rosie", "id-bo")
    assert relay.may_drive("rosie", "id-ada")
    assert not relay.may_drive("rosie", "id-bo")
    assert not relay.may_drive("piper", "id-ada")
    assert not relay.may_drive("nobody", "id-ada")


def test_taking_a_second_robot_lets_go_of_the_first(relay):
    relay.take("piper", "id-ada", "Ada", now=0)
    assert relay.take_changes() == (True, ["rosie"], [])
    assert not relay.may_drive("rosie", "id-ada")


def test_a_lease_lasts_as_long_as_a_viewer_vouches_for_its_holder(relay):
    relay.hear_viewer("viewer", ["id-ada"], [], now=1.5)
    relay.expire(3)
    assert relay.holds("rosie", "id-ada")
    relay.hear_viewer("viewer", [], [], now=3)
    relay.expire(4)
    assert not relay.holds("rosie", "id-ada")


def test_a_silent_robot_goes_offline_and_cannot_be_taken(relay):
    relay.expire(1.5)
    with pytest.raises(RequestError, match="offline"):
        relay.take("piper", "id-bo", "Bo", now=1.5)


def test_readings_are_wanted_while_any_viewer_wants_them(relay):
    relay.hear_viewer("one", [], ["rosie"], now=0)
    relay.hear_viewer("two", [], [], now=2)
    assert (relay.wants_readings("rosie"), relay.wants_readings("piper")) == (True, False)
    relay.expire(3)
    assert not relay.wants_readings("rosie")


def test_a_stop_is_owed_until_the_robot_confirms_it(relay):
    relay.note_stop("", "Bo")
    relay.hear_robot("rosie", stopped=False, now=1)
    relay.hear_robot("piper", stopped=True, now=1)
    assert not relay.may_drive("rosie", "id-ada")
    assert [entry.stop_owed_by for entry in relay.robots.values()] == ["Bo", None]


def test_only_the_holder_may_set_a_pose_even_of_a_stopped_robot(relay):
    relay.note_stop("rosie", "Bo")
    relay.check_holder("rosie", "id-ada")
    with pytest.raises(RequestError, match="Take control"):
        relay.check_holder("rosie", "id-bo")
