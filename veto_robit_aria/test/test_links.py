import errno
import os
import socket
import termios

import pytest

from veto_robit_aria.links import LinkError, link_to


@pytest.fixture
def terminal():
    ours, theirs = os.openpty()
    yield ours, os.ttyname(theirs)
    os.close(ours)
    os.close(theirs)


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
def test_tcp_carries_bytes_and_notices_its_end(wait_until, host):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        link = link_to(f"{host}:{listener.getsockname()[1]}")
        wait_until(lambda: link.open(0), "the connection")
        with listener.accept()[0] as peer:
            assert link.read() == b""
            link.write(b"?")
            assert peer.recv(9) == b"?"
            peer.send(b"!")
            assert wait_until(link.read, "the reply") == b"!"
        with pytest.raises(LinkError, match="closed the connection"):
            wait_until(link.read, "the end")
        link.close()


def test_a_refused_connection_says_so(wait_until):
    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        link = link_to(f"127.0.0.1:{not_listening.getsockname()[1]}")
        with pytest.raises(LinkError, match="refused"):
            wait_until(lambda: link.open(0), "the refusal")


def test_a_serial_port_carries_every_byte_unchanged(terminal, wait_until):
    ours, path = terminal
    link, special = link_to(path), b"\xfa\xfb\r\n\x03\x11\x13\x00"
    assert link.open(0)
    link.set_baud(38400)
    assert termios.tcgetattr(ours)[5] == termios.B38400
    assert link.read() == b""
    link.write(special)
    os.write(ours, os.read(ours, 99))
    assert wait_until(link.read, "the echo") == special
    with pytest.raises(LinkError, match="another program"):
        link_to(path).open(0)
    link.close()


def test_a_port_that_nobody_reads_fails_instead_of_blocking(terminal):
    link = link_to(terminal[1])
    link.open(0)
    with pytest.raises(LinkError, match="takes no more data"):
        link.write(bytes(1_000_000))
    link.close()


def test_a_wrong_device_is_explained(tmp_path):
    with pytest.raises(LinkError, match="no such device"):
        link_to(str(tmp_path / "ttyUSB0")).open(0)
    (tmp_path / "file").touch()
    with pytest.raises(LinkError, match="not a working serial port"):
        link_to(str(tmp_path / "file")).open(0)


def test_a_permission_error_names_its_fix(tmp_path, monkeypatch):
    def refuse(*_):
        raise PermissionError(errno.EACCES, "Permission denied")

    # Root may open anything, so the refusal is the system call's and not a file mode's.
    monkeypatch.setattr(os, "open", refuse)
    with pytest.raises(LinkError, match=r"run 'sudo usermod -aG dialout \$USER' and log in again"):
        link_to(str(tmp_path / "ttyUSB0")).open(0)
