import contextlib
import math

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from veto_teleop_vr import protocol
from veto_teleop_vr.board import Board
from veto_teleop_vr.session import ProtocolError, Session, parse

KEY = "0123456789abcdef"
encode = msgspec.msgpack.encode


def join(board, key=KEY, version=protocol.VERSION):
    return Session(encode(protocol.Hello(version, key, "Ada\n")), KEY, board, now=0)


def events(session, now=0):
    frame = session.next_frame(now)
    return None if frame is None else msgspec.msgpack.decode(frame, type=protocol.Frame).events


def near(robot, x):
    return protocol.Proximity(robot, x, 0, b"", b"")


def test_a_late_joiner_gets_a_welcome_and_the_newest_of_everything():
    board = Board()
    for event in (near("rosie", 1), near("piper", 2), near("rosie", 3)):
        board.post(event)
    session = join(board)
    welcome = protocol.Welcome(protocol.VERSION, session.operator_id)
    assert events(session) == [welcome, near("piper", 2), near("rosie", 3)]
    assert session.name == "Ada"


def test_a_slow_client_is_sent_only_the_newest_once_it_acknowledges():
    board = Board()
    session = join(board)
    sent = []
    for x in range(100):
        board.post(near("rosie", x))
        sent.append(events(session))
    assert sum(frame is not None for frame in sent) == protocol.WINDOW
    session.receive(encode(protocol.Ack(1)), now=0)
    assert events(session) == [near("rosie", 99)]


def test_acknowledging_the_future_opens_no_window():
    session = join(Board())
    session.receive(encode(protocol.Ack(1000)), now=0)
    assert [events(session, now) is not None for now in (1, 2, 3)] == [True, True, False]
    with pytest.raises(ProtocolError, match="not being acknowledged"):
        session.next_frame(60)


@pytest.mark.parametrize(("level", "count"), [("none", 0), ("partial", 1), ("full", 2)])
def test_subscription_levels(level, count):
    board = Board()
    session = join(board)
    session.receive(encode(protocol.Subscribe("rosie", level)), now=0)
    news = [near("rosie", 1), protocol.Readings("rosie", 0, 0, 0, [], b"")]
    for event in news:
        board.post(event)
    assert events(session)[1:] == news[:count]


@pytest.mark.parametrize(
    ("options", "reason"), [({"key": "wröng"}, "key is wrong"), ({"version": 99}, "protocol")]
)
def test_a_bad_hello_is_refused(options, reason):
    with pytest.raises(ProtocolError, match=reason):
        join(Board(), **options)


@pytest.mark.parametrize("bad", [math.nan, math.inf, 1e30])
def test_a_speed_that_is_no_number_is_refused(bad):
    with pytest.raises(ProtocolError, match="malformed"):
        parse(encode(protocol.Drive("rosie", bad, 0, True, 1, 1)))


def test_a_flood_is_refused_but_a_steady_stream_is_not():
    session = join(Board())
    ack = encode(protocol.Ack(0))
    for count in range(3000):
        session.receive(ack, now=count / 200)
    with pytest.raises(ProtocolError, match="messages a second"):
        [session.receive(ack, now=15) for _ in range(3000)]


@given(st.binary(max_size=30), st.integers(0, 30))
def test_any_bytes_give_a_message_or_a_refusal(noise, cut):
    data = encode(protocol.Drive("rosie", 1, 0, True, 1, 1))[:cut] + noise
    with contextlib.suppress(ProtocolError):
        assert isinstance(parse(data), protocol.ClientMessage)
