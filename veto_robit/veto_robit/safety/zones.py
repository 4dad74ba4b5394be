"""Keep-out zones, which hold the robot back, and hazard zones, which warn and are counted."""

from collections.abc import Iterable

from veto_common.geometry import Floats, Pose
from veto_common.places import HAZARD, KEEP_OUT, Zone
from veto_robit.model import Footprint
from veto_robit.safety.brake import Hindrance
from veto_robit.safety.motion import STILL, Hold, Speed
from veto_robit.safety.outline import Outline
from veto_robit.safety.sweep import clearance

GAP = 0.1
"""Kept from a keep-out zone: wider than from a wall, as it also covers the localisation's error."""
SPACING = 0.05
HAZARD_EXIT = 0.1
"""How far clear of a hazard zone the robot must get before entering counts again."""
LEAVING_SPEED = 0.15


class Zones:
    def __init__(self, footprint: Footprint) -> None:
        self._footprint = footprint
        self._keep_outs: list[Outline] = []
        self._hazards: list[Outline] = []
        self._entered: set[Zone] = set()
        self.hazard_entries = 0

    def replace(self, zones: Iterable[Zone]) -> None:
        outlines = [Outline(zone) for zone in zones if len(zone.points) >= 2]
        self._keep_outs = [outline for outline in outlines if outline.zone.kind == KEEP_OUT]
        self._hazards = [outline for outline in outlines if outline.zone.kind == HAZARD]

    @property
    def has_keep_outs(self) -> bool:
        return bool(self._keep_outs)

    @property
    def hazard(self) -> str:
        """The name of a hazard zone that the robot is in, or nothing."""
        return min((zone.name or "hazard zone" for zone in self._entered), default="")

    def watch_hazards(self, pose: Pose) -> None:
        entered = set()
        for outline in self._hazards:
            slack = HAZARD_EXIT if outline.zone in self._entered else 0.0
            reach = self._footprint.radius + HAZARD_EXIT
            if outline.may_be_within(pose.x, pose.y, reach) and self._overlaps(
                outline, pose, _edge(outline, pose, reach), slack
            ):
                entered.add(outline.zone)
        self.hazard_entries += len(entered - self._entered)
        self._entered = entered

    def restrict(
        self, speed: Speed, pose: Pose, reach: float
    ) -> tuple[Speed, Hold | None, list[Hindrance]]:
        """The edges to brake for. A robot that is already in a zone may only crawl out of it."""
        hindrances, hold = [], None
        for outline in self._keep_outs:
            if not outline.may_be_within(pose.x, pose.y, reach + GAP):
                continue
            edge = _edge(outline, pose, reach + GAP)
            what = f"keep-out zone '{outline.zone.name}'" if outline.zone.name else "keep-out zone"
            if not self._overlaps(outline, pose, edge, 0.0):
                hindrances.append(Hindrance(edge, GAP, "keep_out", what))
                continue
            ahead = pose.advance(1.0 if speed.linear > 0 else -1.0, 0.0, 0.02)
            deeper = outline.distance(ahead.x, ahead.y) <= outline.distance(pose.x, pose.y)
            if speed.linear and deeper:
                speed = STILL
            speed = speed.capped(Speed(LEAVING_SPEED, 4 * LEAVING_SPEED))
            hold = Hold("keep_out", f"Inside a {what}: the robot may only turn, and leave.")
        return speed, hold, hindrances

    def _overlaps(self, outline: Outline, pose: Pose, edge: Floats, slack: float) -> bool:
        if len(edge) and clearance(self._footprint, edge[:, 0], edge[:, 1]).min() < slack:
            return True
        return outline.distance(pose.x, pose.y) < 0


def _edge(outline: Outline, pose: Pose, reach: float) -> Floats:
    return pose.inverse().apply(outline.points_near(pose.x, pose.y, reach, SPACING))
