import math

import pytest

from veto_robit.model import load_model
from veto_robit.safety.caps import Caps
from veto_robit.safety.motion import Speed
from veto_robit.safety.settings import SafetySettings


@pytest.fixture
def caps():
    return Caps(load_model("patrolbot").limits, SafetySettings())


def test_the_lowest_limit_counts_until_it_lapses(caps):
    caps.asked.set("a", 0.1, 1, "Ann is near", now=0)
    caps.asked.set("b", 0.25, 1e9, "", now=0)
    speed, hold = caps.limit_as_asked(Speed(0.5, 0.5), None, 0.5)
    assert (speed, hold.detail) == (pytest.approx((0.1, 0.1)), "Slowed to 0.1 m/s: Ann is near.")
    assert caps.limit_as_asked(Speed(-0.5), None, 2)[0] == (-0.25, 0)
    assert caps.limit_as_asked(Speed(0.5), None, 61) == ((0.5, 0), None)


@pytest.mark.parametrize(
    ("asked", "got"), [(9, 0.5), (math.inf, 0.5), (0, 0), (-1, 0), (math.nan, 0)]
)
def test_no_limit_speeds_a_robot_up(caps, asked, got):
    caps.asked.set("a", asked, 1, "", now=0)
    assert caps.limit_as_asked(Speed(0.5), None, 0)[0].linear == pytest.approx(got, abs=1e-5)
