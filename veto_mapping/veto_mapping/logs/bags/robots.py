"""Which robots a bag holds, and which laser and which odometry serve each."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field

from veto_common import beams
from veto_mapping.logs.bags.body import BASE_NAMES, WORLD_NAMES, Body, prefixes
from veto_mapping.logs.bags.motion import Track
from veto_mapping.logs.bags.survey import Laser, Survey, last_part, namespace_of

VIEW_STEP_RAD = math.radians(45)
SPARSE_SHARE = 0.2
COMPLETE_SHARE = 0.9


@dataclass(eq=False)
class Robot:
    laser: Laser
    body: Body
    home: str
    """The innermost namespace of the laser that has odometry of its own."""
    name: str = ""
    odometry: Track | None = None
    others: list["Robot"] = field(default_factory=list)
    """The same robot, as its other lasers show it."""

    @property
    def tilt(self) -> float:
        return beams.tilt(self.body.base_from(self.body.sensor, self.laser.first))


def find_robots(survey: Survey, topics: set[str], warn: Callable[[str], None]) -> list[Robot]:
    """`topics` are the scan topics to choose from."""
    groups: list[list[Robot]] = []
    for laser in survey.lasers.values():
        body = Body(laser, survey)
        candidate = Robot(laser, body, _home(laser, body, survey))
        same = (g for g in groups if any(_same(candidate, other, survey) for other in g))
        if group := next(same, None):
            group.append(candidate)
        else:
            groups.append([candidate])
    homes = {group[0].home for group in groups}
    chosen = ([robot for robot in group if robot.laser.topic in topics] for group in groups)
    robots = [_best(group) for group in chosen if group]
    for robot in robots:
        robot.odometry = _odometry(robot, survey, homes)
        _warn_about(robot, warn)
        if robot.odometry:
            _match_clocks(robot.laser, robot.odometry, warn)
    if len(robots) > 1:
        _name(robots)
    return robots


def _home(laser: Laser, body: Body, survey: Survey) -> str:
    if not survey.odometry:
        return "" if body.top else namespace_of(laser.topic)
    spaces = {space for topic in survey.odometry for space in prefixes(topic)}
    home = next(space for space in prefixes(laser.topic) if space in spaces)
    # /b/scan is not the laser of a robot that has /a/scan and /a/odom.
    scanned = {space for topic, _ in survey.lasers for space in prefixes(topic)}
    served = {next(s for s in prefixes(topic) if s in scanned) for topic in survey.odometry}
    return home if home in served or body.top else namespace_of(laser.topic)


def _same(one: Robot, other: Robot, survey: Survey) -> bool:
    if one.body.tree_name != other.body.tree_name:
        return False
    tops = (one.body.top, other.body.top)
    if one.home == other.home and (tops[0] == tops[1] or not all(tops)):
        return True
    nested = one.home in prefixes(other.laser.topic) or other.home in prefixes(one.laser.topic)
    apart = all(tops) and tops[0] != tops[1]
    return (nested or not survey.odometry) and not apart and one.laser.copies(other.laser)


def _best(group: list[Robot]) -> Robot:
    most = max(robot.laser.count for robot in group)

    def merit(robot: Robot) -> tuple[float, ...]:
        laser = robot.laser
        return (
            robot.tilt <= beams.STEEPEST_RAD,
            laser.count >= SPARSE_SHARE * most,
            bool(robot.body.sensor),
            round(min(laser.view_rad, math.tau) / VIEW_STEP_RAD),
            laser.count >= COMPLETE_SHARE * most,
            # Filters take out the robot's own parts.
            "filter" in laser.topic.lower(),
            last_part(laser.topic) == "scan",
            laser.count,
        )

    best = max(group, key=merit)
    best.others = [robot for robot in group if robot is not best]
    return best


def _odometry(robot: Robot, survey: Survey, homes: set[str]) -> Track | None:
    """tf's edge, which a filter may have improved, unless a topic covers more of the time."""
    body, own = robot.body, {robot.home, *(other.home for other in robot.others)}

    def is_ours(topic: str, track: Track) -> bool:
        child = body.find(track.child)
        owner = next((space for space in prefixes(topic) if space in homes), None)
        if child and not body.holds(child) and namespace_of(child):
            return False
        return owner in own or (owner is None and len(homes) == 1)

    def merit(topic: str) -> tuple[float, ...]:
        track = survey.odometry[topic]
        return (
            last_part(track.parent) not in WORLD_NAMES and "truth" not in topic.lower(),
            body.holds(body.find(track.child)),
            last_part(topic) == "odom",
            track.seconds,
        )

    topics = [t for t, track in survey.odometry.items() if track.moves and is_ours(t, track)]
    tracks = [survey.odometry[topic] for topic in sorted(topics, key=merit, reverse=True)]
    edge = body.odom_edge
    # Robots that share one tree and the same frame names garble each other's edge.
    garbled = bool(robot.home and tracks and not body.tree_name and "/" not in body.top)
    if edge and edge.moves and not (garbled and len(homes) > 1):
        tracks.insert(len(tracks) if last_part(edge.parent) in WORLD_NAMES else 0, edge)
    longest = max((track.seconds for track in tracks), default=0.0)
    return next((track for track in tracks if track.seconds >= COMPLETE_SHARE * longest), None)


def _warn_about(robot: Robot, warn: Callable[[str], None]) -> None:
    laser, track = robot.laser, robot.odometry
    body, driven = robot.body, track.child if track else ""
    has_base = last_part(body.base) in BASE_NAMES or body.holds(body.find(driven))
    base = (body.base if has_base else driven) or BASE_NAMES[0]
    is_base = laser.frame == base or last_part(laser.frame) in BASE_NAMES
    if not (is_base or (body.sensor and has_base)):
        warn(
            f"there is no transform from '{base}' to '{laser.frame}', the frame of {laser.topic}; "
            f"'{body.base if body.sensor else laser.frame}' is taken to be the robot's centre."
        )
    if unused := [other.laser for other in robot.others if not other.laser.copies(laser)]:
        names = ", ".join(f"{other.topic} ('{other.frame}')" for other in unused[:5])
        warn(f"{laser.topic} is used, and not {names}; --scan-topic chooses another.")
    if track is None:
        warn(f"there is no odometry that moves for {laser.topic}; only its scans are used.")


def _match_clocks(laser: Laser, odometry: Track, warn: Callable[[str], None]) -> None:
    if not laser.is_stamped:
        odometry.go_by_arrival()
    elif not odometry.overlaps(laser.earliest, laser.latest):
        odometry.go_by_arrival()
        warn(f"{laser.topic} and its odometry have different clocks; the recorder's is used.")


def _name(robots: list[Robot]) -> None:
    taken = set()
    for number, robot in enumerate(robots, start=1):
        topic = robot.laser.topic
        spaces = (robot.home, robot.body.tree_name, namespace_of(robot.body.top))
        name = next(filter(None, (*spaces, namespace_of(topic), topic))).strip("/")
        robot.name = f"{name}-{number}" if name in taken else name
        taken.add(robot.name)
