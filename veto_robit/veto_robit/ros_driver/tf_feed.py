"""Follows the tf topics that the robot uses: those in its namespace, or the shared ones."""

from dataclasses import replace

from veto_common.ros import topics
from veto_common.ros.node import Inbox, VetoNode
from veto_robit.ros_driver.frames import Frames
from veto_robit.ros_driver.wiring import SHARED_TF, SHARED_TF_STATIC, Wiring


class TfFeed:
    def __init__(self, node: VetoNode, wiring: Wiring) -> None:
        self._node = node
        self._wiring = wiring
        self._published: set[str] = set()
        self._inboxes: list[tuple[Inbox, bool]] = []
        self.topics = ("", "")
        self.frames = Frames(wiring, SHARED_TF)

    def survey(self) -> None:
        own = [self._wiring.namespace + topic for topic in (SHARED_TF, SHARED_TF_STATIC)]
        # Remembered, so that a robot that restarts is not looked for on the shared tree.
        self._published.update(filter(self._node.count_publishers, own))
        chosen = self._wiring.tf_topics(*(topic in self._published for topic in own))
        if chosen != self.topics:
            for inbox, _ in self._inboxes:
                self._node.destroy_subscription(inbox.subscription)
            self.topics, self.frames = chosen, Frames(self._wiring, chosen[0])
            self._inboxes = [(self._node.inbox(t), static) for t, static in tf_readers(*chosen)]

    def read(self, now: float) -> None:
        for inbox, static in self._inboxes:
            for message in inbox.drain():
                self.frames.buffer.take(message, now, static)


def tf_readers(moving: str, static: str) -> list[tuple[topics.Topic, bool]]:
    """The subscriptions that between them match every publisher, and which are static."""
    any_writer = topics.best_effort(topics.TF.qos.depth)
    return [
        (replace(topics.TF, name=moving, reader_qos=any_writer), False),
        (replace(topics.TF_STATIC, name=static), True),
        # Bridges often repeat static edges without latching them.
        (replace(topics.TF_STATIC, name=static, reader_qos=any_writer), True),
    ]
