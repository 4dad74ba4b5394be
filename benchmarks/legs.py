"""People in real scans: the bags of Leigh, Pineau, Olmedo and Zhang (ICRA 2015).

Their script labelled legs within 5 m, in a wedge before a laser that stands still. Legs that are
near each other are one person. Nobody is labelled elsewhere, so a reported person is false if
nothing near it differs from the empty room, which is each beam's usual range.
"""

import math
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from rosbags.highlevel import AnyReader
from scipy.cluster.hierarchy import fclusterdata

from veto_common.geometry import Floats, Pose
from veto_common.readings import Fan
from veto_common.ros.tf_buffer import seconds
from veto_robit.model import Footprint
from veto_robit.senses import PlacedScan
from veto_robit.surroundings.laser import Laser
from veto_robit.surroundings.people import People
from veto_robit.surroundings.tracker import Tracker
from veto_robit.surroundings.view import distances

WITHIN_M = 5.0
ONE_PERSON_M = 0.7
FOUND_M = 0.5
NOT_THE_ROOM_M = 0.3
GAP_S = 1.0
"""Scans with nobody in the wedge were left out of the labelled bags."""
TRIPOD = Footprint(0.05, 0.05, 0.1)


class Score(NamedTuple):
    labelled: int
    found: int
    false_people: int
    minutes: float


def score_of(bag: Path) -> Score:
    scans, labels = _read(bag)
    stamps = np.array([seconds(scan.header.stamp) for scan in scans])
    fans = [_fan(scan) for scan in scans]
    room = np.median([np.nan_to_num(fan.ranges, nan=99, posinf=99) for fan in fans], axis=0)
    laser, tracker, people = Laser(TRIPOD, False), Tracker(), People()
    labelled, found, false_ids = 0, 0, set()
    for number, (scan, fan, at) in enumerate(zip(scans, fans, stamps.tolist(), strict=True)):
        limits = scan.range_min, scan.range_max, np.zeros(len(fan.ranges), bool)
        if view := laser.see(PlacedScan(fan, Pose(), at, True, *limits)):
            tracker.see(0, view)
            people.see(0, view, tracker.tracks)
        reported = np.array([each.place_at(at) for each in people.current]).reshape(-1, 2)
        if labels:
            wanted = _people_of(labels[number])
            labelled += len(wanted)
            found += _matched(wanted, reported)
        visitors = Fan(0, 0, 0, fan.first_angle, fan.step, _before(fan.ranges, room)).hits()
        is_true = distances(reported, visitors).min(axis=1, initial=np.inf) < FOUND_M
        for person, true in zip(people.current, is_true, strict=True):
            # Someone who is hidden for a moment is carried on, and is no false person.
            if not true and person.seen_at == at:
                false_ids.add(person.id)
    gaps = np.diff(stamps)
    return Score(labelled, found, len(false_ids), float(gaps[gaps < GAP_S].sum() / 60))


def _read(bag: Path) -> tuple[list[Any], list[Floats]]:
    scans, labels = [], []
    with AnyReader([bag]) as reader:
        for connection, _, data in reader.messages():
            message: Any = reader.deserialize(data, connection.msgtype)
            if connection.msgtype.endswith("LaserScan"):
                scans.append(message)
            elif connection.msgtype.endswith("PoseArray"):
                labels.append(np.array([(p.position.x, p.position.y) for p in message.poses]))
    return scans, labels


def _fan(scan: Any) -> Fan:
    ranges = np.array(scan.ranges, dtype=float)
    ranges[ranges > scan.range_max] = math.inf
    ranges[ranges < scan.range_min] = math.nan
    return Fan(0.0, 0.0, 0.3, scan.angle_min, scan.angle_increment, ranges)


def _before(ranges: Floats, room: Floats) -> Floats:
    return np.where(ranges < room - NOT_THE_ROOM_M, ranges, np.inf)


def _people_of(legs: Floats) -> Floats:
    groups = fclusterdata(legs, ONE_PERSON_M, "distance", method="complete") if legs[1:].size else 1
    groups = np.broadcast_to(groups, len(legs))
    middles = np.array([legs[groups == group].mean(axis=0) for group in np.unique(groups)])
    return np.asarray(middles[np.hypot(*middles.T) <= WITHIN_M])


def _matched(wanted: Floats, reported: Floats) -> int:
    """Each reported person counts for at most one labelled one."""
    apart, count = distances(wanted, reported), 0
    while apart.size and apart.min() < FOUND_M:
        row, column = np.unravel_index(apart.argmin(), apart.shape)
        apart[row], apart[:, column], count = np.inf, np.inf, count + 1
    return count
