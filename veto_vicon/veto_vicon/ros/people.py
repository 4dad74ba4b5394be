"""Tracked people, for the viewers to show and for the gates to keep clear of."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from veto_common.geometry import Floats
from veto_common.ros import convert, topics
from veto_common.ros.node import VetoNode
from veto_msgs import msg
from veto_vicon.bodies import Sighting, Snapshot
from veto_vicon.bystanders import Bystanders, Spot
from veto_vicon.cast import USUAL_CLEARANCE_M, Cast
from veto_vicon.rigid import COLUMNS, compose, inverse
from veto_vicon.ros.outputs import bodies_message


class People:
    def __init__(self, node: VetoNode, cast: Cast, upright: Floats) -> None:
        self._levelling = inverse(upright)
        about = "The gap that robots keep to a tracked person, m"
        self._bystanders = Bystanders(node.setting("clearance", USUAL_CLEARANCE_M, about))
        self._subjects = {
            (person, part): subject
            for person, own in cast.people.items()
            for part, subject in own.items()
        }
        self._tracked = node.publisher(topics.TRACKED)
        self._discs = node.publisher(topics.BYSTANDERS)

    def publish(
        self,
        sightings: Mapping[str, Sighting],
        place: Floats | None,
        is_blind: bool,
        now: float,
        stamp: Any,
    ) -> None:
        found = {key: sightings[name] for key, name in self._subjects.items() if name in sightings}
        poses = np.array([each.pose for each in found.values()]).reshape(-1, COLUMNS)
        # A subject is made with its axes along Vicon's, of which any may point up.
        poses = compose(poses, self._levelling) if found else poses
        predicted = np.array([each.is_predicted for each in found.values()], bool)
        message = bodies_message(
            Snapshot([name for name, _ in found], poses, predicted), stamp, place
        )
        message.parts = [part for _, part in found]
        self._tracked.publish(message)
        if not self._subjects:
            return
        spots: tuple[dict[tuple[str, str], Spot], ...] = {}, {}
        if place is not None and found:
            for key, (x, y, *_) in zip(found, compose(place, poses).tolist(), strict=True):
                spots[found[key].is_predicted][key] = x, y
        discs = self._bystanders.discs(spots[False], spots[True], now, is_blind)
        rows = convert.float_array(np.array([disc[1:] for disc in discs]))
        names = [disc.name for disc in discs]
        self._discs.publish(
            msg.Bystanders(names=names, discs=rows, blind=is_blind or place is None)
        )
