"""Which of Nav2's goals is VETO's, and which must be cancelled.

A goal sent on `goal_pose` has no id, so it is taken to be the next new one in Nav2's status.
"""

import math
from collections.abc import Mapping
from enum import IntEnum

LATEST_ANSWER_S = 30.0
"""A goal that was given up before Nav2 had taken it is watched for this long."""


class Status(IntEnum):
    """As in action_msgs/GoalStatus."""

    UNKNOWN = 0
    ACCEPTED = 1
    EXECUTING = 2
    CANCELING = 3
    SUCCEEDED = 4
    CANCELED = 5
    ABORTED = 6


ACTIVE = (Status.ACCEPTED, Status.EXECUTING, Status.CANCELING)


class Nav2Goals:
    def __init__(self) -> None:
        self._statuses: Mapping[bytes, int] = {}
        self._unanswered = 0
        self._sent_at = -math.inf
        self._wanted = False
        self._ours: bytes | None = None
        self._doomed: set[bytes] = set()

    @property
    def status(self) -> int | None:
        """That of VETO's goal, or None until Nav2 has taken it."""
        return None if self._ours is None else self._statuses.get(self._ours, Status.UNKNOWN)

    @property
    def to_cancel(self) -> set[bytes]:
        return set(self._doomed)

    def sent(self, now: float) -> None:
        self._expire(now)
        self._unanswered += 1
        self._sent_at, self._wanted, self._ours = now, True, None

    def give_up(self) -> None:
        """End every goal, whoever sent it, and any of VETO's that is still on its way."""
        self._wanted = False
        self._doomed = self._active()

    def update(self, statuses: Mapping[bytes, int], now: float) -> None:
        """`statuses` are Nav2's goals, oldest first."""
        self._expire(now)
        for goal in statuses:
            if goal not in self._statuses and self._unanswered:
                self._unanswered -= 1
                if self._wanted:
                    self._ours = goal
                else:
                    self._doomed.add(goal)
        self._statuses = statuses
        self._doomed &= self._active()

    def _active(self) -> set[bytes]:
        return {goal for goal, status in self._statuses.items() if status in ACTIVE}

    def _expire(self, now: float) -> None:
        if now - self._sent_at > LATEST_ANSWER_S:
            self._unanswered = 0
