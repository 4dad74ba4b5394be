"""The people, shared with the other viewer nodes."""

import time
from typing import Any

from veto_common.ros import topics
from veto_msgs import msg
from veto_teleop_vr import person_messages
from veto_teleop_vr.crowd import Crowd, Member
from veto_teleop_vr.hub import MAX_OPERATORS
from veto_teleop_vr.viewer import Viewer


def install(viewer: Viewer) -> None:
    publisher = viewer.node.publisher(topics.PEOPLE)

    def share(members: list[Member]) -> None:
        # One of the readers is this node.
        if publisher.get_subscription_count() > 1:
            people = [person_messages.to_message(member) for member in members]
            publisher.publish(msg.People(viewer_id=viewer.id, people=people))

    crowd = Crowd(viewer.hub, share, time.monotonic)

    def on_people(message: Any) -> None:
        if message.viewer_id != viewer.id:
            members = map(person_messages.from_message, message.people[:MAX_OPERATORS])
            sound = [member for member in members if member]
            viewer.loop.call_soon_threadsafe(crowd.hear_viewer, message.viewer_id, sound)

    viewer.node.subscribe(topics.PEOPLE, on_people)
