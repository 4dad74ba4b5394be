"""Gives a robot a navigator, and carries its requests to the planner node."""

from typing import Any

import numpy as np
from rclpy.task import Future

from veto_common.ros import convert, topics
from veto_common.ros.node import VetoNode
from veto_msgs.srv import PlanPath
from veto_robit.model import RobotModel
from veto_robit.navigation.navigator import Navigator
from veto_robit.navigation.plans import PlanReply, PlanRequest


class PlannerClient:
    def __init__(self, node: VetoNode, model: RobotModel, margin: float) -> None:
        self.navigator = Navigator(model, margin, self._ask)
        self._client: Any = node.create_client(PlanPath, topics.PLAN_SERVICE)
        self._calls: dict[Future, PlanRequest] = {}

    def _ask(self, request: PlanRequest) -> None:
        # A request that is only repeated keeps its earlier calls, since the planner may be slow.
        for call in [call for call, asked in self._calls.items() if asked is not request]:
            self._client.remove_pending_request(call)
            del self._calls[call]
        message = PlanPath.Request(
            start=[float(value) for value in request.start],
            goal=[float(value) for value in request.goal],
            half_width=float(request.half_width),
            radius=float(request.radius),
            obstacles=convert.float_array(request.obstacles),
        )
        call = self._client.call_async(message)
        self._calls[call] = request
        call.add_done_callback(self._on_reply)

    def _on_reply(self, call: Future) -> None:
        request, response = self._calls.pop(call, None), call.result()
        if request is None or response is None:
            return
        path = convert.rows_from(response.waypoints, 2)
        if len(path) < 2 or not np.isfinite(path).all():
            reply = PlanReply(path[:0], response.reason or "The planner found no path.")
        else:
            reply = PlanReply(path)
        self.navigator.answer(request, reply)
