"""The robot's own Nav2, reached through standard types alone: no nav2_msgs is needed."""

import math
import time
from dataclasses import replace
from typing import Any

import numpy as np
from action_msgs.msg import GoalStatusArray
from action_msgs.srv import CancelGoal
from geometry_msgs.msg import PoseStamped
from nav_msgs.msg import Path
from rclpy.task import Future

from veto_common.geometry import Pose
from veto_common.ros import convert, topics
from veto_common.ros.node import VetoNode
from veto_robit.navigation.base import Goal, Navigation, Phase, Progress, Situation
from veto_robit.robit import Robit
from veto_robit.ros_driver.feed import Feed
from veto_robit.ros_driver.frames import Fix
from veto_robit.ros_driver.nav2_goals import Nav2Goals, Status
from veto_robit.ros_driver.wheels import SPEED_MESSAGES
from veto_robit.ros_driver.wiring import Wiring
from veto_robit.safety.motion import STILL, Speed

ANSWER_S = 5.0
RECANCEL_S = 0.25
STUBBORN_S = 2.0
MAX_WAYPOINTS = 500
EVERY_GOAL = bytes(16)
ENDINGS: dict[int | None, tuple[Phase, str]] = {
    Status.SUCCEEDED: (Phase.ARRIVED, ""),
    Status.CANCELED: (Phase.CANCELLED, "The goal was cancelled in the robot's Nav2."),
    Status.ABORTED: (Phase.FAILED, "The robot's Nav2 gave the goal up; its log says why."),
    Status.UNKNOWN: (Phase.FAILED, "The robot's Nav2 no longer knows of the goal."),
}


class Nav2(Navigation):
    def __init__(self, node: VetoNode, wiring: Wiring, robit: Robit) -> None:
        self._node = node
        self._wiring = wiring
        self._robit = robit
        self.steers = bool(wiring.nav_cmd_vel)
        self.fix: Fix | None = None
        self._goal_pose = node.publisher(replace(topics.GOAL_POSE, name=wiring.goal_pose))
        self._plans = node.inbox(topics.Topic(wiring.plan, Path, topics.best_effort(1)))
        action = f"{wiring.nav_action}/_action"
        status = topics.Topic(f"{action}/status", GoalStatusArray, topics.latched(10))
        self._statuses = node.inbox(status)
        self._canceller = node.create_client(CancelGoal, f"{action}/cancel_goal")
        self._calls: list[Future] = []
        self._goals = Nav2Goals()
        self._speeds: Feed | None = None
        self._speed, self._speed_at = STILL, -math.inf
        self._lab_from_its_map = Pose()
        self._sent_at = self._cancelled_at = -math.inf
        self._cancelling_since = math.inf

    @property
    def running(self) -> bool:
        """A Nav2 that could not be watched and cancelled is never sent a goal."""
        return bool(
            self._goal_pose.get_subscription_count()
            and self._statuses.subscription.get_publisher_count()
            and self._canceller.service_is_ready()
        )

    def warning(self, now: float) -> str:
        if now - self._cancelling_since > STUBBORN_S:
            return "The robot's Nav2 was told to cancel its goal and has not done so."
        return ""

    def survey(self) -> None:
        if not self._statuses.subscription.get_publisher_count():
            self._goals.update({}, time.monotonic())
        topic = self._wiring.nav_cmd_vel
        writers = self._node.get_publishers_info_by_topic(topic) if topic else []
        kinds = [SPEED_MESSAGES[w.topic_type] for w in writers if w.topic_type in SPEED_MESSAGES]
        if kinds and (self._speeds is None or self._speeds.type not in kinds):
            if self._speeds:
                self._node.destroy_subscription(self._speeds.inbox.subscription)
            self._speeds = Feed(self._node, topic, kinds[0], self._robit.settings.command_timeout)

    def poll(self, now: float, overruled: bool) -> None:
        """While `overruled`, no goal may run, not even one that reached Nav2 from elsewhere."""
        for message in self._statuses.drain():
            goals = sorted(message.status_list, key=_accepted_at)
            self._goals.update({bytes(g.goal_info.goal_id.uuid): g.status for g in goals}, now)
        for arrival in self._speeds.read() if self._speeds else ():
            twist = getattr(arrival.message, "twist", arrival.message)
            if arrival.fresh:
                self._speed, self._speed_at = Speed(twist.linear.x, twist.angular.z), now
        if overruled:
            self._goals.give_up()
        doomed = self._goals.to_cancel
        self._cancelling_since = min(self._cancelling_since, now) if doomed else math.inf
        if doomed and now - self._cancelled_at > RECANCEL_S:
            self._ask_to_cancel(doomed, now)

    def start(self, goal: Goal, now: float) -> None:
        if self.fix is None:
            self.progress = Progress(Phase.FAILED, "The robot's Nav2 does not know where it is.")
            return
        senses = self._robit.senses
        # The two maps are one, unless VETO localises a robot that has a map of its own.
        self._lab_from_its_map = senses.map_from_odom.compose(self.fix.map_from_odom.inverse())
        heading = math.atan2(goal.y - senses.pose.y, goal.x - senses.pose.x)
        pose = Pose(goal.x, goal.y, heading if goal.yaw is None else goal.yaw)
        # Left unstamped, which tf reads as "the newest", whatever the robot's clock says.
        message = PoseStamped(pose=convert.pose_message(pose.relative_to(self._lab_from_its_map)))
        message.header.frame_id = self.fix.map_frame
        self.poll(now, overruled=False)
        self._plans.drain()
        self._goals.sent(now)
        self._goal_pose.publish(message)
        self._sent_at, self._speed_at = now, -math.inf
        self.progress = Progress(Phase.PLANNING)

    def step(self, situation: Situation, now: float) -> Speed | None:
        status = self._goals.status
        if not self.running:
            self._fail("The robot's Nav2 has stopped running.")
        elif status in ENDINGS:
            self.progress = Progress(*ENDINGS[status])
        elif status is None and now - self._sent_at > ANSWER_S:
            self._fail("The robot's Nav2 did not take the goal; it may not be active.")
        elif plans := self._plans.drain():
            self.progress = Progress(Phase.DRIVING, path=self._waypoints(plans[-1]))
        if not self.steers:
            return None
        fresh = now - self._speed_at <= self._robit.settings.command_timeout
        return self._speed if fresh and status is not None else STILL

    def cancel(self) -> None:
        self.progress = Progress(Phase.CANCELLED)
        self._goals.give_up()
        if doomed := self._goals.to_cancel:
            self._ask_to_cancel(doomed, time.monotonic())

    def halt(self) -> None:
        self._goals.give_up()
        self._ask_to_cancel({EVERY_GOAL}, time.monotonic())

    def _fail(self, reason: str) -> None:
        self.cancel()
        self.progress = Progress(Phase.FAILED, reason)

    def _ask_to_cancel(self, goals: set[bytes], now: float) -> None:
        """The status says whether it worked, so the answers are not read."""
        while self._calls:
            self._canceller.remove_pending_request(self._calls.pop())
        self._cancelled_at = now
        for goal in goals if self._canceller.service_is_ready() else ():
            request = CancelGoal.Request()
            request.goal_info.goal_id.uuid = list(goal)
            self._calls.append(self._canceller.call_async(request))

    def _waypoints(self, plan: Any) -> Any:
        count = len(plan.poses)
        kept = np.linspace(0, count - 1, min(count, MAX_WAYPOINTS)).round().astype(int).tolist()
        places = (plan.poses[index].pose.position for index in kept)
        points = np.array([(place.x, place.y) for place in places]).reshape(-1, 2)
        return self._lab_from_its_map.apply(points[np.isfinite(points).all(axis=1)])


def _accepted_at(goal: Any) -> tuple[int, int]:
    return goal.goal_info.stamp.sec, goal.goal_info.stamp.nanosec
