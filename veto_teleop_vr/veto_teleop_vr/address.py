"""Where the viewer listens, and the link that operators open."""

import contextlib
import errno
import ipaddress
import secrets
import socket

from veto_common.errors import VetoError

DEFAULT_HOST = "127.0.0.1"
DEFAULT_PORT = 8443


def new_key() -> str:
    return secrets.token_hex(16)


def is_loopback(host: str) -> bool:
    with contextlib.suppress(ValueError):
        return ipaddress.ip_address(host).is_loopback
    return host.lower() == "localhost"


def check_host(host: str) -> None:
    if not is_loopback(host):
        raise VetoError(
            f"the viewer has no encryption, so it serves only this machine, not '{host}'; "
            f"use {DEFAULT_HOST}, and a tunnel from elsewhere."
        )


def listen(host: str, port: int) -> socket.socket:
    check_host(host)
    try:
        return socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise VetoError(
                f"port {port} is already in use on {host}; "
                "stop the program that has it, or choose another with --port."
            ) from None
        raise VetoError(f"cannot listen on {host} port {port}: {error.strerror}.") from None


def operator_url(host: str, port: int, key: str) -> str:
    """The key comes after `#`, which browsers keep out of requests, logs and referrers."""
    return f"http://[{host}]:{port}/#{key}" if ":" in host else f"http://{host}:{port}/#{key}"
