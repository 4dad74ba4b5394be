"""The lab's own key, and the keys that pairing makes from it."""

import hashlib
import hmac
import secrets
from typing import NamedTuple, get_args

from veto_teleop_vr.protocol import Role

ROLES: tuple[Role, ...] = get_args(Role)
PIN_MARK = "~"
"""In a URL, the pin of the lab's certificate follows the key after this."""


class Grant(NamedTuple):
    role: Role
    serial: str
    """Tells one paired key from another. Empty for the lab's own."""

    def covers(self, role: Role) -> bool:
        return ROLES.index(self.role) >= ROLES.index(role)


class Keys:
    """Paired keys are signed rather than listed, so they outlive a restart of the viewer."""

    def __init__(self, lab_key: str) -> None:
        self._lab_key = lab_key
        self.revoked: set[str] = set()

    def issue(self, role: Role) -> str:
        return self._signed(Grant(role, secrets.token_hex(6)))

    def grant_of(self, offered: str) -> Grant | None:
        key = offered.partition(PIN_MARK)[0]
        if is_same(offered, self._lab_key) or is_same(key, self._lab_key):
            return Grant("admin", "")
        serial = key.partition("-")[2].partition("-")[0]
        for role in ROLES:
            if is_same(key, self._signed(Grant(role, serial))) and serial not in self.revoked:
                return Grant(role, serial)
        return None

    def _signed(self, grant: Grant) -> str:
        claim = f"{grant.role}-{grant.serial}"
        mac = hmac.digest(self._lab_key.encode(), claim.encode(errors="replace"), hashlib.sha256)
        return f"{claim}-{mac[:16].hex()}"


def is_same(offered: str, secret: str) -> bool:
    return secrets.compare_digest(offered.encode(errors="replace"), secret.encode(errors="replace"))
