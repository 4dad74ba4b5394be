"""What the navigator asks of the planner, and what it is told."""

from dataclasses import dataclass

from veto_common.geometry import Floats, Pose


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
