"""Each operator's round trip, for a recorder."""

import math

from veto_common.ros import topics
from veto_msgs import msg
from veto_teleop_vr.viewer import Viewer

PERIOD_S = 0.5


def install(viewer: Viewer) -> None:
    publisher, published_at = viewer.node.publisher(topics.DELAYS), -math.inf

    def publish(now: float) -> None:
        nonlocal published_at
        if now - published_at >= PERIOD_S and publisher.get_subscription_count():
            published_at = now
            for session in viewer.hub.sessions:
                if seconds := session.outbox.pace.round_trip:
                    kind, who = msg.Delay.ROUND_TRIP, session.operator_id
                    publisher.publish(msg.Delay(kind=kind, subject=who, seconds=seconds))

    viewer.hub.on_heartbeat.append(publish)
