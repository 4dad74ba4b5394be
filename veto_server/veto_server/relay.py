"""Who is there, who wants what, and who may drive. Time is an argument."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import NamedTuple

from veto_server.asks import Ask, Asks

ROBOT_SILENCE_S = 1.0
OPERATOR_SILENCE_S = 2.0
FORGOTTEN_AFTER_S = 30.0


class RequestError(Exception):
    """An operator's request is refused; the message says why."""


@dataclass
class Lease:
    operator_id: str
    operator_name: str
    renewed_at: float
    seized: bool = False


@dataclass
class RobotEntry:
    heard_at: float = -math.inf
    online: bool = False
    lease: Lease | None = None
    stop_owed_by: str | None = None
    """Who pressed a stop that the robot has not yet confirmed."""
    departed_at: float | None = None
    """It has left on purpose. Its successor's news may overtake that, so it is not yet dropped."""

    @property
    def is_listed(self) -> bool:
        return self.online or self.departed_at is None


class Changes(NamedTuple):
    roster: bool
    ended_leases: list[str]
    passed_on: list[str]
    """Of those robots, the ones that went straight to another driver."""


class Relay:
    def __init__(self) -> None:
        self.robots: dict[str, RobotEntry] = {}
        self.asks = Asks()
        self._viewers: dict[str, tuple[float, frozenset[str]]] = {}
        self._fully_subscribed: frozenset[str] = frozenset()
        self._roster_changed = False
        self._ended_leases: list[str] = []
        self._passed_on: list[str] = []

    def join(self, robot: str) -> None:
        self.robots.setdefault(robot, RobotEntry())
        self._roster_changed = True

    def depart(self, robot: str, now: float) -> None:
        if entry := self.robots.get(robot):
            entry.departed_at, entry.online, entry.stop_owed_by = now, False, None
            self._end_lease(robot)

    def forget_departed(self, now: float) -> list[str]:
        gone = [
            name
            for name, entry in self.robots.items()
            if not entry.is_listed
            and now - max(entry.departed_at or 0.0, entry.heard_at) > FORGOTTEN_AFTER_S
        ]
        for name in gone:
            del self.robots[name]
        return gone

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
        for ask in self.asks.waiting():
            if ask.operator_id in present:
                ask.renewed_at = now
        self._viewers[viewer] = (now, frozenset(full_robots))
        self._merge_subscriptions()

    def wants_readings(self, robot: str) -> bool:
        return robot in self._fully_subscribed

    def take(self, robot: str, operator_id: str, operator_name: str, now: float) -> None:
        entry = self.entry(robot)
        if entry.lease and entry.lease.operator_id != operator_id:
            raise RequestError(f"{entry.lease.operator_name} is driving {robot}.")
        self.seize(robot, operator_id, operator_name, now)

    def seize(self, robot: str, operator_id: str, operator_name: str, now: float) -> None:
        """Take it, whoever drives it. The viewer node lets only an admin ask for this."""
        lease = self._online(robot).lease
        if lease and lease.operator_id == operator_id:
            lease.renewed_at = now
        else:
            self._give(robot, Lease(operator_id, operator_name, now, seized=lease is not None))

    def ask(
        self,
        robot: str,
        operator_id: str,
        operator_name: str,
        now: float,
        answer: Callable[[str], None],
    ) -> None:
        """A robot that is free is simply taken. For `answer`, see Ask."""
        lease, earlier = self._online(robot).lease, self.asks.of(operator_id)
        if lease is None or lease.operator_id == operator_id:
            self.take(robot, operator_id, operator_name, now)
            answer("")
        elif earlier and earlier.robot == robot:
            raise RequestError(f"You have already asked for {robot}.")
        elif pause := math.ceil(self.asks.pause_left(robot, operator_id, now)):
            raise RequestError(f"The answer was no. You can ask for {robot} again in {pause} s.")
        else:
            self.asks.add(Ask(robot, operator_id, operator_name, now, now, answer))

    def withdraw(self, robot: str, operator_id: str) -> None:
        if (ask := self.asks.of(operator_id)) and robot in ("", ask.robot):
            self.asks.end(operator_id, f"Your request for {ask.robot} was withdrawn.")

    def hand_over(self, robot: str, operator_id: str, asker_id: str) -> None:
        """Only to someone who has asked, so that nobody gets a robot unawares."""
        self.check_holder(robot, operator_id)
        ask = self.asks.of(asker_id)
        if ask is None or ask.robot != robot:
            raise RequestError(f"They are not asking for {robot} now, so it is still yours.")
        self._grant(ask)

    def decline(self, robot: str, operator_id: str, asker_id: str, now: float) -> None:
        lease, ask = self.entry(robot).lease, self.asks.of(asker_id)
        if lease is None or lease.operator_id != operator_id:
            raise RequestError(f"Only the driver of {robot} can answer for it.")
        if ask and ask.robot == robot:
            self.asks.decline(ask, lease.operator_name, now)

    def release(self, robot: str, operator_id: str) -> None:
        if self.holds(robot, operator_id):
            self._end_lease(robot)

    def leave(self, operator_id: str) -> None:
        self.withdraw("", operator_id)
        for robot in self.robots:
            self.release(robot, operator_id)

    def holds(self, robot: str, operator_id: str) -> bool:
        entry = self.robots.get(robot)
        return bool(entry and entry.lease and entry.lease.operator_id == operator_id)

    def may_drive(self, robot: str, operator_id: str) -> bool:
        return self.holds(robot, operator_id) and self.robots[robot].stop_owed_by is None

    def check_holder(self, robot: str, operator_id: str) -> None:
        self._online(robot)
        if not self.holds(robot, operator_id):
            raise RequestError(f"Take control of {robot} first.")

    def check_driver(self, robot: str, operator_id: str) -> None:
        self.check_holder(robot, operator_id)
        if not self.may_drive(robot, operator_id):
            raise RequestError(f"{robot} is stopped.")

    def note_stop(self, robot: str, by: str) -> None:
        """Remember a stop until its robot confirms it: the robot may be down just now."""
        for name, entry in self.robots.items():
            if robot in ("", name) and entry.is_listed:
                entry.stop_owed_by = by

    def reset_stop(self, robot: str) -> None:
        self._online(robot).stop_owed_by = None

    def entry(self, robot: str) -> RobotEntry:
        if robot not in self.robots:
            raise RequestError(f"There is no robot '{robot}'.")
        return self.robots[robot]

    def expire(self, now: float) -> None:
        self.asks.expire(now, OPERATOR_SILENCE_S)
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

    def take_changes(self) -> Changes:
        """Since the last call."""
        roster = self._roster_changed or self.asks.changed
        changes = Changes(roster, self._ended_leases, self._passed_on)
        self._roster_changed = self.asks.changed = False
        self._ended_leases, self._passed_on = [], []
        return changes

    def _online(self, robot: str) -> RobotEntry:
        if not (entry := self.entry(robot)).online:
            raise RequestError(f"{robot} is offline.")
        return entry

    def _grant(self, ask: Ask) -> None:
        self._give(ask.robot, Lease(ask.operator_id, ask.operator_name, ask.renewed_at))

    def _give(self, robot: str, lease: Lease) -> None:
        entry = self.robots[robot]
        if entry.lease:
            self._ended_leases.append(robot)
            self._passed_on.append(robot)
        entry.lease, self._roster_changed = lease, True
        if ask := self.asks.of(lease.operator_id):
            self.asks.end(
                ask.operator_id, "" if ask.robot == robot else f"You took {robot} instead."
            )
        for other in self.robots:
            if other != robot:
                self.release(other, lease.operator_id)

    def _end_lease(self, robot: str) -> None:
        """Whoever has waited longest is next, rather than whoever is quickest to take it."""
        entry, waiting = self.robots[robot], self.asks.waiting(robot)
        if waiting and entry.online:
            self._grant(waiting[0])
            return
        for ask in waiting:
            self.asks.end(ask.operator_id, f"{robot} is offline.")
        entry.lease = None
        self._ended_leases.append(robot)
        self._roster_changed = True

    def _merge_subscriptions(self) -> None:
        self._fully_subscribed = frozenset().union(*(full for _, full in self._viewers.values()))
