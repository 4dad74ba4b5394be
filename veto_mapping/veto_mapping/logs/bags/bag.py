"""The scans of a bag. It is read twice, since tf and odometry may come long after a scan."""

import math
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

import numpy as np

from veto_common import beams
from veto_common.errors import InputError, suggest
from veto_common.geometry import Floats, Pose
from veto_common.readings import Fan
from veto_common.ros.tf_buffer import frame_name, seconds
from veto_mapping.logs.bags import decode
from veto_mapping.logs.bags.files import bag_files, file_messages
from veto_mapping.logs.bags.motion import Moment, open_spool
from veto_mapping.logs.bags.robots import Robot, find_robots
from veto_mapping.logs.bags.storage import Channel, Message, Reading
from veto_mapping.logs.bags.survey import Survey
from veto_mapping.logs.log import MAX_RANGE_M, Log
from veto_mapping.logs.packed import BrokenDataError
from veto_mapping.logs.scan import Scan

SURVEY_SHARE = 0.1
"""Of the progress; whoever takes the scans spends far longer on them."""


class BagLog(Log):
    def __init__(self, path: Path, scan_topics: Sequence[str] = ()) -> None:
        super().__init__(path)
        self.files = tuple(bag_files(path, self.warn)) if path.is_dir() else (path,)
        self._scan_topics = ["/" + topic.strip("/") for topic in scan_topics]

    def _read(self) -> Iterator[Scan]:
        try:
            with closing(open_spool()) as spool:
                robots = self._robots(self._survey(spool))
                yield from self._scans({(r.laser.topic, r.laser.frame): r for r in robots})
        except sqlite3.Error as error:
            cause = f"its odometry cannot be kept in a temporary file ({error}); set TMPDIR."
            raise InputError(self.path, cause) from None

    def _survey(self, spool: sqlite3.Connection) -> Survey:
        survey = Survey(spool)
        for file, message in self._messages(survey.wants, self.note_damage, 0.0, SURVEY_SHARE):
            try:
                survey.take(message)
            except BrokenDataError as error:
                self.note_damage(InputError(file, f"{message.place}: {error}."))
        survey.finish()
        return survey

    def _robots(self, survey: Survey) -> list[Robot]:
        topics = {topic for topic, _ in survey.lasers}
        if not topics and not self.damage:
            held = sorted(f"{channel.topic} ({channel.type})" for channel in survey.channels)
            listed = ", ".join(held[:8]) + (", ..." if len(held) > 8 else "")
            cause = f"there is no LaserScan message in this bag; it has {listed or 'no topic'}."
            raise InputError(self.path, cause)
        named = topics.intersection(self._scan_topics)
        if topics and self._scan_topics and not named:
            topic = self._scan_topics[0]
            raise InputError(self.path, f"there are no scans on {topic}; {suggest(topic, topics)}")
        level = []
        for robot in (robots := find_robots(survey, named or topics, self.warn)):
            if robot.tilt <= beams.STEEPEST_RAD:
                level.append(robot)
                continue
            degrees = math.degrees(robot.tilt)
            cause = f"tf tilts {robot.laser.topic} by {degrees:.0f} degrees, too far to map by."
            if len(robots) == 1:
                raise InputError(self.path, cause)
            self.warn(cause)
        return level

    def _scans(self, robots: dict[tuple[str, str], Robot]) -> Iterator[Scan]:
        topics = {topic for topic, _ in robots}

        def wants(channel: Channel) -> bool:
            is_scan = channel.type in decode.SCAN_TYPES and channel.encoding in decode.ENCODINGS
            return is_scan and channel.topic in topics

        # The survey has reported the damage.
        for _, message in self._messages(wants, lambda _: None, SURVEY_SHARE, 1.0):
            with suppress(BrokenDataError):
                scan = decode.decode(message)
                if robot := robots.get((message.channel.topic, frame_name(scan.header.frame_id))):
                    moment = robot.laser.moment(seconds(scan.header.stamp), message.received)
                    fan = self._fan(robot, scan, robot.body.base_from(robot.body.sensor, moment))
                    odom, epoch = self._odometry(robot, moment)
                    yield Scan(moment.stamp, fan, odom, robot.name, epoch)

    def _messages(
        self,
        wants: Callable[[Channel], bool],
        report: Callable[[InputError], None],
        start: float,
        end: float,
    ) -> Iterator[tuple[Path, Message]]:
        for index, file in enumerate(self.files):

            def report_here(cause: str, file: Path = file) -> None:
                report(InputError(file, cause))

            reading = Reading(wants, report_here)
            for message in file_messages(file, reading):
                self.progress = start + (end - start) * (index + reading.progress) / len(self.files)
                yield file, message

    def _fan(self, robot: Robot, scan: Any, base_from_laser: Floats) -> Fan:
        """Beam i is at angle_min + i * angle_increment, whatever angle_max says."""
        ranges, first, step = decode.ranges_of(scan), scan.angle_min, scan.angle_increment
        nearest, farthest = beams.range_limits(scan.range_min, scan.range_max)
        ranges[ranges >= min(farthest, MAX_RANGE_M)] = np.inf
        # What is too close to measure is the robot itself or a passer-by, not the building.
        ranges[ranges < max(nearest, beams.SHORTEST_RANGE_M)] = np.nan
        if not beams.has_angles(first, step, len(ranges)):
            odd, first, step, ranges[:] = "has no usable angles", 0.0, 0.0, np.nan
        elif beams.tilt(base_from_laser) > beams.STEEPEST_RAD:
            odd, ranges[:] = "is at times tilted too far to map by", np.nan
        else:
            odd = beams.angle_oddity(first, step, len(ranges), scan.angle_max)
            ranges = beams.seen_from_above(ranges, first, step, nearest, base_from_laser)
        if odd:
            self.warn(f"the scan on {robot.laser.topic} {odd}.", robot.laser.topic + odd[:4])
        (x, y, z, yaw), flipped = beams.level_mount(base_from_laser)
        sense = -1 if flipped else 1
        return Fan(x, y, z, yaw + sense * first, sense * step, ranges)

    def _odometry(self, robot: Robot, moment: Moment) -> tuple[Pose | None, int]:
        if robot.odometry is None:
            return None, 0
        odom_from_child, epoch, known = robot.odometry.at(moment)
        if not known:
            topic = robot.laser.topic
            cause = (
                f"there is no odometry for some scans on {topic}, first at {moment.stamp:.3f} s."
            )
            self.warn(cause, f"odometry of {topic}")
            return None, epoch
        base_from_child = robot.body.base_from(robot.body.find(robot.odometry.child), moment)
        (xx, _, _, x), (yx, _, _, y) = (odom_from_child @ np.linalg.inv(base_from_child))[
            :2
        ].tolist()
        return Pose(x, y, math.atan2(yx, xx)), epoch
