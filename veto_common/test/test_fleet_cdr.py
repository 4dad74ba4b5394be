import array
import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

msg = pytest.importorskip("veto_msgs.msg")

from rclpy.serialization import deserialize_message, serialize_message  # noqa: E402

from veto_common.ros.fleet_cdr import FleetWriter, read_fleet, read_telemetry  # noqa: E402

FLOATS = st.floats(-1e6, 1e6, width=32)
VALUES = {
    "string": st.text("aé ", max_size=9),
    "double": st.floats(-1e9, 1e9),
    "float": FLOATS,
    "boolean": st.booleans(),
    "uint32": st.integers(0, 2**32 - 1),
    "sequence<uint16>": st.lists(st.integers(0, 65535), max_size=5),
}


def messages(kind):
    fields = kind.get_fields_and_field_types()
    return st.builds(kind, **{name: VALUES[type_name] for name, type_name in fields.items()})


TELEMETRY = st.builds(
    msg.Telemetry,
    state=messages(msg.RobotState),
    lasers=st.lists(messages(msg.LaserFan), max_size=2),
    sonar=st.lists(FLOATS, max_size=5),
)


def plain(value):
    if hasattr(value, "get_fields_and_field_types"):
        return {name: plain(getattr(value, name)) for name in value.get_fields_and_field_types()}
    if hasattr(value, "_asdict"):
        return {name: plain(part) for name, part in value._asdict().items()}
    return [*map(plain, value)] if isinstance(value, list | array.array | memoryview) else value


@given(st.lists(st.tuples(TELEMETRY, st.booleans(), st.none() | st.lists(FLOATS)), max_size=3))
def test_it_reads_and_writes_what_rclpy_does(reports):
    writer, wanted = FleetWriter(), msg.Fleet()
    for telemetry, is_full, near in reports:
        read = read_telemetry(serialize_message(telemetry))
        assert plain(read.state) == plain(telemetry.state)
        assert plain([read.lasers, read.sonar]) == plain([telemetry.lasers, telemetry.sonar])
        writer.add(read, is_full, None if near is None else (b"", array.array("f", near).tobytes()))
        update = msg.RobotUpdate(state=telemetry.state, has_readings=is_full)
        update.has_proximity, update.near_obstacles = near is not None, near or []
        if is_full:
            update.lasers, update.sonar = telemetry.lasers, telemetry.sonar
        wanted.robots.append(update)
    assert plain(deserialize_message(writer.finish(), msg.Fleet)) == plain(wanted)
    assert plain(read_fleet(serialize_message(wanted))) == plain(wanted.robots)


@given(TELEMETRY, st.integers(4, 250), st.binary(max_size=6), st.integers(0, 250))
def test_damage_gives_a_value_error_or_something_that_can_be_passed_on(telemetry, at, junk, cut):
    data, writer = serialize_message(telemetry), FleetWriter()
    data = (data[:at] + junk + data[at + len(junk) :])[: 4 + cut * 2]
    with contextlib.suppress(ValueError):
        read_fleet(data)
    try:
        writer.add(read := read_telemetry(data), True, None)
    except ValueError:
        return
    assert read_fleet(writer.finish())[0].state.name == read.state.name
