"""The `viewer` of a lab file: where it serves, and to whom."""

from dataclasses import dataclass
from pathlib import Path

from veto_bringup.lab_values import blame, existing_file
from veto_common.config import Section, Value
from veto_teleop_vr import address
from veto_teleop_vr.access.certificate import Identity, self_signed
from veto_teleop_vr.access.door import parse_network
from veto_teleop_vr.hub import RECONNECT_WINDOW_S

VIEWER_KEYS = (
    *("host", "port", "name", "tls", "certificate", "private_key"),
    *("allow", "deny", "reconnect_window"),
)


@dataclass(frozen=True)
class Joining:
    name: str = ""
    """The host in links, if not the machine's address."""
    always_tls: bool = False
    own_identity: Identity | None = None
    allow: tuple[str, ...] = ()
    deny: tuple[str, ...] = ()
    reconnect_window: float = RECONNECT_WINDOW_S

    def names(self, host: str) -> list[str]:
        return [name for name in (self.name, *address.names_of(host)) if name]

    def identity(self, host: str, run_folder: Path) -> Identity | None:
        if self.own_identity or (address.is_loopback(host) and not self.always_tls):
            return self.own_identity
        return self_signed(self.names(host), run_folder)


def read_host(viewer: Section, key: str, default: str) -> str:
    if key in viewer:
        with blame(viewer[key]):
            address.check_host(viewer[key].text())
    return viewer.text(key, default)


def read_joining(viewer: Section) -> Joining:
    identity = None
    if "certificate" in viewer or "private_key" in viewer:
        certificate = existing_file(viewer["certificate"])
        key = existing_file(viewer["private_key"]) if "private_key" in viewer else certificate
        identity = Identity(certificate, key)
        identity.context()
    is_local = address.is_loopback(viewer.text("host", address.DEFAULT_HOST))
    if not viewer.flag("tls", True) and (identity or not is_local):
        raise viewer["tls"].error("tls can be off only on a loopback host, with no certificate.")
    return Joining(
        name=read_host(viewer, "name", ""),
        always_tls=viewer.flag("tls", False),
        own_identity=identity,
        allow=_networks(viewer["allow"]) if "allow" in viewer else (),
        deny=_networks(viewer["deny"]) if "deny" in viewer else (),
        reconnect_window=viewer.number("reconnect_window", RECONNECT_WINDOW_S, 0, 3600),
    )


def _networks(value: Value) -> tuple[str, ...]:
    networks = []
    for item in value.items() if value.is_list else [value]:
        with blame(item):
            networks.append(str(parse_network(item.text())))
    return tuple(networks)
