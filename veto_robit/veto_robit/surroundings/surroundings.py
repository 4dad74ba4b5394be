"""All that is known around a robot, kept up to date from its senses."""

import math

import numpy as np

from veto_common.geometry import Pose
from veto_robit.model import Footprint
from veto_robit.senses import Senses
from veto_robit.surroundings.floor import SeenFloor
from veto_robit.surroundings.laser import Laser
from veto_robit.surroundings.legs import StandingPeople
from veto_robit.surroundings.obstacles import ObstacleMemory, Obstacles
from veto_robit.surroundings.people import People
from veto_robit.surroundings.sonar import SonarRing
from veto_robit.surroundings.tracker import Tracker
from veto_robit.surroundings.view import View

MIN_REACH_M = 5.0
BEHIND, LEFT, RIGHT = SIDES = math.pi, math.pi / 2, -math.pi / 2
LANE = np.array([(2.0, -0.5), (2.0, 0.0), (2.0, 0.5)])
"""A laser looks one way if its sweep takes in these points, turned that way."""
LANES = np.vstack([Pose(yaw=side).apply(LANE) for side in SIDES])


class Surroundings:
    """In the odometry frame."""

    def __init__(
        self, senses: Senses, footprint: Footprint, reach: float, sees_robot: bool
    ) -> None:
        """`reach` is how far away an obstacle can matter."""
        self._senses = senses
        self._footprint = footprint
        self._sees_robot = sees_robot
        self._memory = ObstacleMemory(footprint, max(reach, MIN_REACH_M))
        self._taken_at: dict[int, float] = {}
        self._sides_in_view: dict[int, list[float]] = {}
        self._standing: dict[int, StandingPeople] = {}
        self.lasers: dict[int, Laser] = {}
        self.floor = SeenFloor()
        self.tracker = Tracker()
        self.people = People()
        self.sonar = SonarRing(footprint)
        self.obstacles = Obstacles()
        self.sensed_at = -math.inf

    def looks(self, side: float) -> bool:
        """Whether any laser looks to this one of SIDES."""
        return any(side in sides for sides in self._sides_in_view.values())

    @property
    def lateness(self) -> float:
        """How much older than usual a scan may be."""
        return max((laser.lateness for laser in self.lasers.values()), default=0.0)

    def see(self) -> None:
        """Takes the scans that are new in the senses."""
        for number, scan in enumerate(self._senses.scans.values()):
            if self._taken_at.get(number) == scan.at:
                continue
            self._taken_at[number] = self.sensed_at = scan.at
            if number not in self.lasers:
                self.lasers[number] = Laser(self._footprint, self._sees_robot)
                self._standing[number] = StandingPeople(self._footprint)
            if view := self.lasers[number].see(scan):
                self.floor.see(number, view)
                self.tracker.see(number, view)
                self.people.see(number, view, self.tracker.tracks)
                movers = np.array([(track.x, track.y) for track in self.tracker.tracks])
                self._memory.see(number, view, scan.odom, movers)
                self._standing[number].see(view, scan.odom, self.tracker.tracks)
                self._sides_in_view[number] = _sides_in_view(view, scan.odom)
        bodies = [people.outlines for people in self._standing.values()]
        unseen = np.vstack((self._memory.remembered, *bodies))
        self.obstacles = Obstacles(self._memory.seen, unseen, self.sonar.heard)

    def hear(self, now: float) -> None:
        senses, self.sensed_at = self._senses, now
        sonar = senses.sonar(now)
        odom = senses.odometry.pose
        self.sonar.hear(sonar, odom, self._memory.points, self.floor.edges, now)
        self.obstacles = self.obstacles._replace(heard=self.sonar.heard)


def _sides_in_view(view: View, odom: Pose) -> list[float]:
    beams, _ = view.locate(odom.apply(LANES))
    lanes = (beams < len(view.ranges)).reshape(len(SIDES), -1)
    return [side for side, lane in zip(SIDES, lanes, strict=True) if lane.all()]
