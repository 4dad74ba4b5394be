"""The real driver on emulated pan-tilt units, on ports of their own and behind the firmware."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from veto_common.health import Level
from veto_robit.driver import Cue, Facing
from veto_sim.devices.pan_tilt import EmulatedDpptu, EmulatedVcc4, EmulatedVisca

UNITS = {"vcc4": EmulatedVcc4, "visca": EmulatedVisca, "dpptu": EmulatedDpptu}
UPPER_LIMITS = {"vcc4": (98, 88), "visca": (95, 25), "dpptu": (158, 30)}
LOWER_TILTS = {"vcc4": -30, "visca": -25, "dpptu": -46}


def fit(shop, kind, port, **options):
    unit = UNITS[kind]()
    if port == "serial":
        port = shop.terminal(unit, "head").path
    else:
        shop.robot.aux.devices[port] = unit
    shop.start(laser="none", pan_tilt=kind, pan_tilt_port=port, **options)
    shop.until_ready()
    return unit


def facing(shop, seconds=4):
    newest = [reading for reading in shop.run(seconds) if isinstance(reading, Facing)][-1]
    return np.degrees([newest.pan, newest.tilt])


def degrees(*angles):
    return pytest.approx(angles, abs=0.12)


@pytest.mark.parametrize("kind", UNITS)
@pytest.mark.parametrize(("port", "inverted"), [("serial", False), ("aux1", False), ("aux2", True)])
def test_it_points_where_it_is_told_within_its_limits(workshop, kind, port, inverted):
    shop = workshop()
    unit = fit(shop, kind, port, pan_tilt_inverted=inverted)
    shop.driver.point_camera(math.radians(40), math.radians(20))
    assert facing(shop, 3) == degrees(40, 20)
    assert unit.angles == (degrees(40, -20) if inverted else degrees(-40, 20))
    shop.driver.point_camera(4, 2)
    shop.driver.point_camera(math.nan, 0)
    pan, tilt = UPPER_LIMITS[kind]
    assert facing(shop) == degrees(pan, -LOWER_TILTS[kind] if inverted else tilt)


@pytest.mark.parametrize("kind", UNITS)
def test_it_keeps_up_with_a_turning_head_through_the_aux_port(workshop, kind):
    shop = workshop()
    unit = fit(shop, kind, "aux3")
    for step in range(500):
        shop.driver.point_camera(math.sin(step / 30), 0.1)
        shop.step()
    shop.driver.point_camera(-0.5, 0)
    assert facing(shop, 2.5) == degrees(-28.65, 0)
    assert unit.angles == degrees(28.65, 0)


@pytest.mark.parametrize("kind", UNITS)
def test_a_silent_unit_is_a_warning_and_its_successor_takes_up_the_target(workshop, kind):
    shop = workshop()
    fit(shop, kind, "aux1")
    shop.driver.point_camera(0.5, 0)
    del shop.robot.aux.devices["aux1"]
    shop.until_it_says(Level.WARN, "pan-tilt unit at AUX1 is not working: it does not answer")
    shop.until(lambda: shop.body.linear > 0, (0.2, 0))
    shop.robot.aux.devices["aux1"] = UNITS[kind]()
    shop.until_ready()
    assert facing(shop, 2) == degrees(28.65, 0)


def test_a_files_unit_works_again_after_the_robot_reboots(workshop):
    shop = workshop()
    unit = shop.robot.aux.devices["aux1"] = EmulatedVcc4()
    shop.start("PTZType vcc4\nPTZInverted true\nPTZRobotAuxSerialPort -1", laser="none")
    shop.driver.point_camera(0.5, -1)
    shop.until_ready()
    shop.robot.reboot()
    unit.reboot()
    shop.until_it_says(Level.ERROR, "")
    shop.until_ready()
    assert facing(shop, 3) == degrees(28.65, -57.3)


def test_each_cue_has_a_tune_of_its_own(workshop):
    shop, tunes = workshop(), set()
    shop.start(laser="none")
    shop.until_ready()
    for cue in Cue:
        shop.driver.play(cue)
        shop.run(0.1)
        tunes.add(shop.robot.last_tune)
    assert len(tunes) == len(Cue)
    assert all(len(tune) in range(2, 41, 2) for tune in tunes)


@settings(max_examples=40)
@given(st.sampled_from(list(UNITS.values())), st.binary(max_size=200))
def test_junk_does_not_turn_an_emulated_unit(kind, junk):
    unit = kind()
    unit.receive(junk, 0)
    unit.receive(b"", 1)
    assert unit.angles == (0, 0)
