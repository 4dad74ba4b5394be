"""What the navigator asks of the planner, and what it is told."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from veto_common.geometry import Floats, Pose
from veto_robit.model import Footprint
from veto_robit.navigation.base import Goal
from veto_robit.safety.settings import SafetySettings

RESEND_S = 3.0
ANSWER_S = 15.0
REPLAN_S = 0.6


@dataclass(eq=False)
class PlanRequest:
    start: Pose
    goal: tuple[float, float]
    half_width: float
    radius: float
    obstacles: Floats
    """(N, 2) points in the map."""


@dataclass(frozen=True, eq=False)
class PlanReply:
    path: Floats
    """(N, 2) points in the map; none where `reason` says why not."""
    reason: str = ""


class PlannerLink:
    """At most one request is open; the reply to any earlier one is dropped."""

    def __init__(
        self, footprint: Footprint, margin: float, ask: Callable[[PlanRequest], None]
    ) -> None:
        # The planner allows for the default margin; a wider one makes the robot bigger.
        padding = max(margin - SafetySettings().margin, 0.0)
        self._size = footprint.width / 2 + padding, footprint.radius + padding
        self._ask = ask
        self._request: PlanRequest | None = None
        self._reply: PlanReply | None = None
        self._asked_at = self._sent_at = -math.inf

    def is_free(self, now: float) -> bool:
        return self._request is None and now - self._asked_at > REPLAN_S

    def is_silent(self, now: float) -> bool:
        return self._request is not None and now - self._asked_at > ANSWER_S

    def send(self, start: Pose, goal: Goal, obstacles: Floats, now: float) -> None:
        request = PlanRequest(start, (goal.x, goal.y), *self._size, obstacles)
        self._request, self._reply = request, None
        self._asked_at = self._sent_at = now
        self._ask(request)

    def resend_if_due(self, now: float) -> None:
        """A request is lost when the planner is starting or has restarted."""
        if self._request is not None and now - self._sent_at > RESEND_S:
            self._sent_at = now
            self._ask(self._request)

    def answer(self, request: PlanRequest, reply: PlanReply) -> None:
        if request is self._request:
            self._request, self._reply = None, reply

    def take_reply(self) -> PlanReply | None:
        reply, self._reply = self._reply, None
        return reply

    def drop(self) -> None:
        self._request = self._reply = None
