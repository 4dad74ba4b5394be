"""VETO's own navigation: asks for a path, follows it, and deals with what gets in the way."""

import math
import random
from collections.abc import Callable, Iterable
from enum import Enum, auto

import numpy as np

from veto_common.geometry import Floats, Pose
from veto_common.places import Zone
from veto_robit.model import RobotModel
from veto_robit.navigation import manoeuvre, steering
from veto_robit.navigation.base import Goal, Navigation, Phase, Progress, Situation
from veto_robit.navigation.course import SPACING, Course, Stretch
from veto_robit.navigation.lay_bys import LayBys
from veto_robit.navigation.pilot import Motion, Pilot, Stall
from veto_robit.navigation.plans import PlanReply, PlanRequest
from veto_robit.safety.motion import STILL, Speed
from veto_robit.safety.surroundings import NO_POINTS

ARRIVED = 0.03
CLOSE_ENOUGH = 0.09
TURN_FIRST = math.radians(55)
ASTRAY = 0.8
RESEND_S = 3.0
ANSWER_S = 15.0
REPLAN_S = 0.6
PATIENCE_S = 45.0
"""The goal is given up after this long without getting any nearer along the path."""
PROGRESS = 0.25
DETOUR = 4.0
MOST_DETOURS = 8
DETOUR_WAIT_S = 5.0
"""A blockage that was seen moving has this long to clear before a detour is taken."""
FORGET_AFTER_S = 4.0
GIVE_WAY_AFTER_S = (3.0, 12.0)
LAY_BY_S = 10.0
RECENTLY_S = 20.0
SHUFFLES_A_SPOT = 3
AMONG_MOVERS = 0.25
"""The speed near something that moves, for each metre of distance from it."""


class Ending(Enum):
    THERE = auto()
    BLOCKED = auto()
    STUCK = auto()


class GiveUpError(Exception):
    """Its text is a sentence for the operator."""


class Navigator(Navigation):
    def __init__(
        self,
        model: RobotModel,
        margin: float,
        ask: Callable[[PlanRequest], None],
        seed: int | None = None,
    ) -> None:
        """`margin` is the gate's. Replies to what is passed to `ask` go to `answer`."""
        self._pilot = Pilot(model, margin)
        self._ask = ask
        self._random = random.Random(seed)
        self._journey: Motion[None] | None = None
        self._request: PlanRequest | None = None
        self._reply: PlanReply | None = None
        self._asked_at = self._sent_at = -math.inf
        self._lay_bys = LayBys(model.footprint)
        self._trouble = ""
        self._nearest, self._nearer_at, self._detours = math.inf, 0.0, 0

    def set_zones(self, zones: Iterable[Zone]) -> None:
        self._pilot.awareness.set_zones(zones)

    def start(self, goal: Goal, now: float) -> None:
        self.cancel()
        self._pilot.awareness.forget()
        self._pilot.looked_at = -math.inf
        self._lay_bys = LayBys(self._pilot.footprint)
        self._nearest, self._nearer_at, self._detours = math.inf, now, 0
        self._trouble = "The robot is not getting any nearer."
        self._journey = self._travel(goal)
        self.progress = Progress(Phase.PLANNING)

    def cancel(self) -> None:
        self._journey = self._request = self._reply = None

    def answer(self, request: PlanRequest, reply: PlanReply) -> None:
        if request is self._request:
            self._request, self._reply = None, reply

    def step(self, situation: Situation, now: float) -> Speed | None:
        if self._journey is None:
            return None
        self._pilot.update(situation, now)
        try:
            self._check_patience(now)
            return next(self._journey)
        except StopIteration:
            self.progress = Progress(Phase.ARRIVED)
        except GiveUpError as error:
            self.progress = Progress(Phase.FAILED, str(error))
        self.cancel()
        return None

    def _check_patience(self, now: float) -> None:
        if self._request is not None and now - self._asked_at > ANSWER_S:
            raise GiveUpError("The planner does not answer. Is it running, and has it a map?")
        if self._request is not None and now - self._sent_at > RESEND_S:
            self._sent_at = now
            self._ask(self._request)
        if now - self._nearer_at > PATIENCE_S or self._detours > MOST_DETOURS:
            raise GiveUpError(self._trouble)

    def _travel(self, goal: Goal) -> Motion[None]:
        # With no obstacles in the request, a refusal is the map's, and waiting will not help.
        reply = yield from self._plan(goal, NO_POINTS)
        if not len(reply.path):
            raise GiveUpError(reply.reason)
        course = self._adopt(reply.path)
        stuck_at, shuffles = self._pilot.pose, 0
        while True:
            ending, course, stretch = yield from self._follow(course, goal)
            if ending is Ending.THERE:
                break
            if ending is Ending.STUCK:
                if stuck_at.distance_to(self._pilot.pose) > 2 * PROGRESS:
                    stuck_at, shuffles = self._pilot.pose, 0
                shuffles += 1
                if (yield from self._get_free(stretch, shuffles)):
                    continue
            course = yield from self._find_way(goal, course)
        yield from self._settle(goal)

    def _follow(
        self, course: Course, goal: Goal, replan: bool = True
    ) -> Motion[tuple[Ending, Course, Stretch]]:
        """Takes up new paths around obstacles as it goes, and returns the last."""
        pilot, fitted_at = self._pilot, -math.inf
        stall = Stall(pilot.pose, pilot.now)
        while True:
            if (reply := self._take_reply()) and self._is_direct(reply, course):
                course, fitted_at = self._adopt(reply.path), -math.inf
            if fitted_at < pilot.looked_at:
                fitted_at = pilot.looked_at
                stretch, pace = self._survey(course)
                if replan and stretch.blocked_in < math.inf and self._may_ask():
                    self._send(goal, pilot.awareness.met)
            pose, situation = pilot.pose, pilot.situation
            away = math.dist(pose[:2], goal[:2])
            ending = course.left < 1.0
            distance, bearing = steering.aim(stretch.points, pose, situation.speed.linear)
            stalled = stall.found(pose, pilot.now)
            beside = stalled or abs(bearing) > TURN_FIRST
            if ending and away < (CLOSE_ENOUGH if beside else ARRIVED):
                return Ending.THERE, course, stretch
            if course.off_by > ASTRAY or (stalled and stretch.blocked_in < 1.0):
                return Ending.BLOCKED, course, stretch
            if stalled:
                return Ending.STUCK, course, stretch
            at_rest = situation.speed.linear < 0.05
            if abs(bearing) > (TURN_FIRST / 2 if at_rest and away > CLOSE_ENOUGH else TURN_FIRST):
                yield from pilot.halt()
                _, bearing = steering.aim(stretch.points, pilot.pose, 0.0)
                if not (yield from pilot.face(pilot.pose.yaw + bearing, 0.15)):
                    return Ending.STUCK, course, stretch
                yield STILL
                continue
            left = away if course.left < 0.3 else course.left
            speed = steering.approach(left, pace, pilot.limits.linear_decel)
            yield steering.pursue(distance, bearing, speed, situation.top)

    def _survey(self, course: Course) -> tuple[Stretch, float]:
        """The stretch ahead, and the speed for it."""
        pilot, awareness = self._pilot, self._pilot.awareness
        course.advance(pilot.pose)
        if course.left < self._nearest - PROGRESS:
            self._nearest, self._nearer_at = course.left, pilot.now
        self._lay_bys.note(pilot.pose, awareness.sharp)
        stretch = course.fit(awareness.sharp, pilot.footprint, pilot.gap)
        # The gate brakes as if everything stood still.
        wary = max(steering.CREEP, AMONG_MOVERS * awareness.mover_distance(pilot.now))
        return stretch, min(wary, steering.pace(stretch, pilot.situation.top, pilot.limits))

    def _get_free(self, stretch: Stretch, attempt: int) -> Motion[bool]:
        """False when this way is no good, and another is needed."""
        pilot, points = self._pilot, stretch.points
        hold = pilot.situation.hold
        self._trouble = f"The robot is stuck. {hold.detail if hold else 'It has no room to turn.'}"
        self._say("Working out of a tight spot.")
        if hold and hold.code == "bumper":
            side = 1 if "front" in hold.detail else -1
            touched = Pose(side * pilot.footprint.radius)
            pilot.awareness.note(np.array([pilot.pose.compose(touched)[:2]]), pilot.now)
            yield from pilot.back_off(side * 0.25)
            return False
        if attempt % (SHUFFLES_A_SPOT + 1):
            if len(points) > 4:
                judge = manoeuvre.along(points, SPACING, 0.4)
            else:
                judge = manoeuvre.at_pose(points[-1, 0], points[-1, 1], None)
            if (yield from pilot.shuffle(judge)):
                self._say("")
                return True
        if attempt > 1 and len(points) > 12:
            pilot.awareness.note(points[6:7], pilot.now)
        yield from pilot.back_off(0.2)
        return False

    def _find_way(self, goal: Goal, course: Course) -> Motion[Course]:
        """Wait, make room, and ask again, until there is a path."""
        pilot, awareness = self._pilot, self._pilot.awareness
        since = forgot_at = pilot.now
        # At random, so that of two robots that block each other one gives way first.
        give_way_at = since + self._random.uniform(*GIVE_WAY_AFTER_S)
        pulled_over = False
        while True:
            reply = yield from self._plan(goal, awareness.met)
            traffic = pilot.now - awareness.mover_seen_at < RECENTLY_S
            waited = not traffic or pilot.now - since > DETOUR_WAIT_S
            if self._is_direct(reply, course) or (len(reply.path) and waited):
                return self._adopt(reply.path)
            self._trouble = reply.reason or self._trouble
            self._say(f"Waiting. {reply.reason or 'Something is in the way.'}")
            if traffic and not pulled_over:
                pulled_over = True
                yield from self._pull_over()
            elif traffic and pilot.now > give_way_at:
                yield from self._give_way()
                give_way_at = pilot.now + self._random.uniform(*GIVE_WAY_AFTER_S)
            elif pilot.now - forgot_at > FORGET_AFTER_S:
                # What is out of sight may have left.
                forgot_at = pilot.now
                awareness.forget()
            yield from pilot.wait(REPLAN_S)

    def _pull_over(self) -> Motion[None]:
        pilot = self._pilot
        room = min(self._lay_bys.room_aside(pilot.pose, pilot.awareness.near, -1) + 0.04, 0.6)
        if room > 0.08:
            yield from pilot.shuffle(manoeuvre.at_pose(*pilot.pose.compose(Pose(0.0, -room))))

    def _give_way(self) -> Motion[None]:
        pilot = self._pilot
        while spot := self._lay_bys.take(pilot.pose):
            lay_by = Goal(spot.x, spot.y)
            reply = yield from self._plan(lay_by, pilot.awareness.met)
            if len(reply.path):
                break
        else:
            return
        course = self._adopt(reply.path)
        self._say("Giving way.")
        self._nearest, self._detours = math.inf, self._detours + 1
        for _ in range(SHUFFLES_A_SPOT):
            ending, course, stretch = yield from self._follow(course, lay_by, replan=False)
            if ending is not Ending.STUCK or len(stretch.points) < 5:
                break
            yield from pilot.shuffle(manoeuvre.along(stretch.points, SPACING, 0.4))
        yield from pilot.face(spot.yaw, 0.15)
        yield from pilot.wait(LAY_BY_S)
        pilot.awareness.forget()
        self._nearest = math.inf

    def _settle(self, goal: Goal) -> Motion[None]:
        pilot = self._pilot
        yield from pilot.halt()
        if goal.yaw is None:
            return
        for _ in range(SHUFFLES_A_SPOT):
            there = math.dist(pilot.pose[:2], goal[:2]) < CLOSE_ENOUGH + ARRIVED
            if there and (yield from pilot.face(goal.yaw)):
                yield from pilot.halt()
                return
            yield from pilot.shuffle(manoeuvre.at_pose(*goal))
        raise GiveUpError("There is no room at the goal to turn to its heading.")

    def _plan(self, goal: Goal, obstacles: Floats) -> Motion[PlanReply]:
        self._send(goal, obstacles)
        while (reply := self._take_reply()) is None:
            yield STILL
        return reply

    def _may_ask(self) -> bool:
        return self._request is None and self._pilot.now - self._asked_at > REPLAN_S

    def _send(self, goal: Goal, obstacles: Floats) -> None:
        pilot, footprint = self._pilot, self._pilot.footprint
        request = PlanRequest(
            pilot.pose, (goal.x, goal.y), footprint.width / 2, footprint.radius, obstacles
        )
        self._request, self._reply = request, None
        self._asked_at = self._sent_at = pilot.now
        self._ask(request)

    def _take_reply(self) -> PlanReply | None:
        reply, self._reply = self._reply, None
        return reply

    def _is_direct(self, reply: PlanReply, course: Course) -> bool:
        return len(reply.path) > 0 and _length(reply.path) < course.left + DETOUR

    def _adopt(self, path: Floats) -> Course:
        course = Course(path)
        if course.left > self._nearest + DETOUR / 2:
            self._nearest, self._nearer_at = course.left, self._pilot.now
            self._detours += 1
        self.progress = Progress(Phase.DRIVING, "", course.waypoints)
        return course

    def _say(self, detail: str) -> None:
        if detail != self.progress.detail:
            self.progress = Progress(Phase.DRIVING, detail, self.progress.path)


def _length(path: Floats) -> float:
    return float(np.hypot(*np.diff(path, axis=0).T).sum())
