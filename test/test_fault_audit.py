"""The judge of `veto bench faults` finds what it looks for."""

import pytest

from benchmarks.audit import RUNAWAY, STALE, TWO_DRIVERS, Audit
from benchmarks.port_tap import PortTap
from benchmarks.scripted_users import Rival


def audit_of(written_at, rival_granted_at=None):
    """A command sent at 10 s, and written to the port at `written_at`."""
    tap, own, other = PortTap(), Rival("rosie", 1), Rival("rosie", -1)
    own.sent[5].append(10.0)
    own.could_take_until = 8.0
    if rival_granted_at:
        other.last_lease = 9.0, rival_granted_at
    tap.turns.append((written_at, 5))
    (audit := Audit(tap, [own, other])).read_port()
    return audit


def test_a_stale_command_and_a_second_driver():
    assert not audit_of(10.1).wrongs
    assert audit_of(12.0).wrongs == {STALE: 1}
    assert audit_of(10.1, rival_granted_at=9.5).wrongs == {TWO_DRIVERS: 1}


@pytest.mark.parametrize("pause_s", [0, 2])
@pytest.mark.parametrize(("moving_reports", "wrongs"), [(4, set()), (10, {RUNAWAY})])
def test_coasting_counts_in_the_simulators_time(pause_s, moving_reports, wrongs):
    audit = audit_of(10.0)
    audit.see(0.0, 10.0, True)
    for report in range(1, 20):
        audit.see(0.01 * min(report, moving_reports), 10 + pause_s + report / 10, True)
    assert set(audit.wrongs) == wrongs
