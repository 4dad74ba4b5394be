"""Keep-out zones and drawn walls, grown by how unsure the robot is of its place."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from veto_common.geometry import Floats, Pose
from veto_common.holds import Hold, Reason
from veto_common.places import BARRIERS, GLASS, LOST_BELOW, WALL, Zone
from veto_robit.model import Footprint
from veto_robit.motion import Speed
from veto_robit.safety.constraint import Constraint, Limit, Moment, braking_for
from veto_robit.safety.outline import SPACING, Outline
from veto_robit.senses import Senses
from veto_robit.sweep import clearance

GAP = 0.1
"""The least that is kept from a zone. It covers the error of a robot that is well localised."""
SIGMAS = 3.0
SLIP = 0.15
"""Of the way driven since the last fix."""
LARGE_DOUBT_M = 0.25
LEAVING_SPEED = Speed(0.15, 0.6)
LOST = Hold(
    Reason.LOST,
    "The robot does not know where it is, and this lab has keep-out zones, so it may only turn. "
    "Turn it to look around, set its place, or press Crawl.",
)


class Doubt(NamedTuple):
    """The robot is within `gap` of a line through its believed place."""

    gap: float
    half_line: tuple[float, float]

    @property
    def length(self) -> float:
        return math.hypot(*self.half_line)

    @property
    def most(self) -> float:
        return self.gap + self.length

    @property
    def is_large(self) -> bool:
        return self.most > LARGE_DOUBT_M


NO_DOUBT = Doubt(GAP, (0.0, 0.0))


class KeepOutZones(Constraint):
    IS_BRAKING = True

    def __init__(self, footprint: Footprint, senses: Senses, are_awaited: bool) -> None:
        self._footprint = footprint
        self._senses = senses
        self._outlines: list[Outline] = []
        self.are_awaited = are_awaited
        """There may be zones that have not arrived yet."""

    def replace(self, zones: Iterable[Zone]) -> None:
        self._outlines = [Outline(z) for z in zones if z.kind in BARRIERS and len(z.points) >= 2]
        self.are_awaited = False

    @property
    def exist(self) -> bool:
        return bool(self._outlines)

    def edges_near(self, pose: Pose, reach: float) -> tuple[Floats, float]:
        """The points in the map that the robot is kept from, and by how much."""
        doubt = self._doubt()
        edges = [edge for _, edge in self._edges(pose, reach, doubt)]
        return np.concatenate([np.empty((0, 2)), *edges]), doubt.gap

    def limit(self, speed: Speed, moment: Moment) -> Limit | None:
        if not self._outlines:
            return None
        if not self._senses.confidence(moment.now) >= LOST_BELOW:
            return Limit(0.0, LOST) if speed.travel and not moment.is_crawling else None
        pose = self._senses.map_from_odom.compose(moment.odom)
        doubt = self._doubt()
        if moment.is_crawling and doubt.is_large:
            # The driver vouches for the way, so zones keep their own size.
            return self._brake(speed, moment, pose, NO_DOUBT)[0]
        braked, entered = self._brake(speed, moment, pose, doubt)
        limits = [braked, *(_leave(speed, pose, outline, doubt) for outline in entered)]
        if entered and doubt.length:
            # A robot that is in the grown zone may still be outside the zone itself.
            limits.append(self._brake(speed, moment, pose, NO_DOUBT)[0])
        return min(filter(None, limits), default=None)

    def _brake(
        self, speed: Speed, moment: Moment, pose: Pose, doubt: Doubt
    ) -> tuple[Limit | None, list[Outline]]:
        """Brakes for the zones that the robot is surely outside of, and lists the others."""
        outside, groups, entered = [], [], []
        for outline, edge in self._edges(pose, moment.brake.reach(speed) + doubt.gap, doubt):
            local = pose.inverse().apply(edge)
            touches = len(local) and clearance(self._footprint, *local.T).min() < 0
            if touches or outline.meets_line(pose.x, pose.y, doubt.half_line):
                entered.append(outline)
            else:
                outside.append(outline)
                groups.append((local, doubt.gap))
        if not (braking := moment.brake.limit(speed, groups)):
            return None, entered
        what = f"{_name_of(outside[braking.group])} {braking.side}"
        blocked, advice = Reason.KEEP_OUT, "Drive away from it."
        if doubt.is_large:
            what += f", as the robot's place may be {doubt.most:.1f} m off"
            blocked, advice = Reason.LOST, "Drive away from it, or press Crawl."
        return braking_for(braking.share, blocked, Reason.NEAR_KEEP_OUT, what, advice), entered

    def _edges(self, pose: Pose, reach: float, doubt: Doubt) -> list[tuple[Outline, Floats]]:
        return [
            (outline, outline.grown_points_near(pose.x, pose.y, reach, doubt.half_line))
            for outline in self._outlines
            if outline.may_be_within(pose.x, pose.y, reach + doubt.length)
        ]

    def _doubt(self) -> Doubt:
        senses = self._senses
        xx, xy, yy = senses.covariance
        mean = (xx + yy) / 2
        spread = math.hypot((xx - yy) / 2, xy)
        widest, narrowest = (SIGMAS * math.sqrt(max(mean + s, 0.0)) for s in (spread, -spread))
        # The way driven since a fix that is on time is already in GAP.
        slip = SLIP * max(senses.odometry.pose.distance_to(senses.fix_odom) - 2 * GAP, 0.0)
        gap = max(GAP, narrowest) + slip
        length = max(widest + slip - gap, 0.0)
        if length < SPACING:
            return Doubt(gap + length, (0.0, 0.0))
        angle = math.atan2(2 * xy, xx - yy) / 2
        return Doubt(gap, (length * math.cos(angle), length * math.sin(angle)))


def _leave(speed: Speed, pose: Pose, outline: Outline, doubt: Doubt) -> Limit | None:
    """A robot that may be in a zone may only turn, and leave slowly."""
    name = _name_of(outline)
    if doubt.is_large and outline.meets_line(pose.x, pose.y, doubt.half_line):
        # It may be on either side, so no direction is known to lead out.
        detail = (
            f"The robot's place may be {doubt.most:.1f} m off, and a {name} is that near, so it "
            "may only turn. Turn it to look around, or press Crawl."
        )
        return Limit(0.0, Hold(Reason.LOST, detail)) if speed.travel else None
    ahead = pose.compose(Pose(yaw=speed.bearing)).compose(Pose(0.02))
    detail = f"Inside a {name}: the robot may only turn, and leave."
    if speed.travel and outline.distance(ahead.x, ahead.y) <= outline.distance(pose.x, pose.y):
        return Limit(0.0, Hold(Reason.LOST if doubt.is_large else Reason.KEEP_OUT, detail))
    return Limit(speed.share_within(LEAVING_SPEED), Hold(Reason.NEAR_KEEP_OUT, detail))


def _name_of(outline: Outline) -> str:
    kind = {WALL: "drawn wall", GLASS: "pane of glass"}.get(outline.zone.kind, "keep-out zone")
    return f"{kind} '{outline.zone.name}'" if outline.zone.name else kind
