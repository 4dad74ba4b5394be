"""Who is there, who wants what, and who may drive. Time is an argument."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

ROBOT_SILENCE_S = 1.0
OPERATOR_SILENCE_S = 2.0


class RequestError(Exception):
    """An operator's request is refused; the message says why."""


@dataclass
class Lease:
    operator_id: str
    operator_name: str
    renewed_at: float


@dataclass
class RobotEntry:
    heard_at: float = -math.inf
    online: bool = False
    lease: Lease | None = None
    stop_owed_by: str | None = None
    """Who pressed a stop that the robot has not yet confirmed."""


class Relay:
    def __init__(self) -> None:
        self.robots: dict[str, RobotEntry] = {}
        self._viewers: dict[str, tuple[float, frozenset[str]]] = {}
        self._fully_subscribed: frozenset[str] = frozenset()
        self._roster_changed = False
        self._ended_leases: list[str] = []

    def join(self, robot: str) -> None:
        self.robots.setdefault(robot, RobotEntry())
        self._roster_changed = True

    def hear_robot(self, robot: str, stopped: bool, now: float) -> None:
        entry = self.robots[robot]
        self._roster_changed |= not entry.online
        entry.heard_at, entry.online = now, True
        if stopped:
            entry.stop_owed_by = None

    def hear_viewer(
        self, viewer: str, operators: Iterable[str], full_robots: Iterable[str], now: float
    ) -> None:
        present = set(operators)
        for entry in self.robots.values():
            if entry.lease and entry.lease.operator_id in present:
                entry.lease.renewed_at = now
        self._viewers[viewer] = (now, frozenset(full_robots))
        self._merge_subscriptions()

    def wants_readings(self, robot: str) -> bool:
        return robot in self._fully_subscribed

    def take(self, robot: str, operator_id: str, operator_name: str, now: float) -> None:
        entry = self.entry(robot)
        if entry.lease and entry.lease.operator_id != operator_id:
            raise RequestError(f"{entry.lease.operator_name} is driving {robot}.")
        if not entry.online:
            raise RequestError(f"{robot} is offline.")
        for other in self.robots:
            if other != robot:
                self.release(other, operator_id)
        entry.lease = Lease(operator_id, operator_name, now)
        self._roster_changed = True

    def release(self, robot: str, operator_id: str) -> None:
        if self.holds(robot, operator_id):
            self._end_lease(robot)

    def holds(self, robot: str, operator_id: str) -> bool:
        entry = self.robots.get(robot)
        return bool(entry and entry.lease and entry.lease.operator_id == operator_id)

    def may_drive(self, robot: str, operator_id: str) -> bool:
        return self.holds(robot, operator_id) and self.robots[robot].stop_owed_by is None

    def check_holder(self, robot: str, operator_id: str) -> None:
        if not self.entry(robot).online:
            raise RequestError(f"{robot} is offline.")
        if not self.holds(robot, operator_id):
            raise RequestError(f"Take control of {robot} first.")

    def check_driver(self, robot: str, operator_id: str) -> None:
        self.check_holder(robot, operator_id)
        if not self.may_drive(robot, operator_id):
            raise RequestError(f"{robot} is stopped.")

    def note_stop(self, robot: str, by: str) -> None:
        """Remember a stop until its robot confirms it: the robot may be down just now."""
        for name, entry in self.robots.items():
            if robot in ("", name):
                entry.stop_owed_by = by

    def reset_stop(self, robot: str) -> None:
        entry = self.entry(robot)
        if not entry.online:
            raise RequestError(f"{robot} is offline.")
        entry.stop_owed_by = None

    def entry(self, robot: str) -> RobotEntry:
        if robot not in self.robots:
            raise RequestError(f"There is no robot '{robot}'.")
        return self.robots[robot]

    def expire(self, now: float) -> None:
        for name, entry in self.robots.items():
            if entry.online and now - entry.heard_at > ROBOT_SILENCE_S:
                entry.online, self._roster_changed = False, True
            if entry.lease and now - entry.lease.renewed_at > OPERATOR_SILENCE_S:
                self._end_lease(name)
        self._viewers = {
            viewer: seen
            for viewer, seen in self._viewers.items()
            if now - seen[0] <= OPERATOR_SILENCE_S
        }
        self._merge_subscriptions()

    def take_changes(self) -> tuple[bool, list[str]]:
        """Whether the roster has changed, and whose leases have ended, since the last call."""
        changes = self._roster_changed, self._ended_leases
        self._roster_changed, self._ended_leases = False, []
        return changes

    def _end_lease(self, robot: str) -> None:
        self.robots[robot].lease = None
        self._ended_leases.append(robot)
        self._roster_changed = True

    def _merge_subscriptions(self) -> None:
        self._fully_subscribed = frozenset().union(*(full for _, full in self._viewers.values()))
