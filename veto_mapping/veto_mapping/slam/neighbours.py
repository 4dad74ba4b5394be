"""Ties a key view to those that overlap it and whose pose relative to it is already well known."""

import math

import numpy as np

from veto_common.geometry import Floats, Pose
from veto_mapping.matching.icp import Surfaces
from veto_mapping.slam.atlas import Atlas
from veto_mapping.slam.graph import Link, Nodes

NEAR_M = 20.0
"""Along the graph. So little travel leaves a pose close enough for ICP."""
OVERLAP_M = 3.0
PARTNERS = 3
MIN_FIT = 0.35
MAX_SHIFT_M, MAX_TURN_RAD = 0.35, 0.08
LOOSE = (0.1, 0.1)
SAME_PASS = 8
"""Keys that came within this many of each other are from one pass."""

ALIKE_M, ALIKE_RAD = 0.5, 0.6
MAX_ALIKE = 3


def tie(atlas: Atlas, node: int, distances: Floats) -> int:
    """Match `node` with a few others. Returns how many links that gave."""
    graph, made = atlas.graph, 0
    partners = _partners(atlas, node, distances)
    if not partners:
        return 0
    pose, surfaces = graph.pose(node), Surfaces([(atlas.view(node).cloud, Pose())])
    for partner in partners:
        seed = graph.pose(partner).relative_to(pose)
        doubt = 0.03 + 0.006 * distances[partner]
        match = surfaces.align(atlas.view(partner).cloud, seed, doubt, LOOSE)
        change = match.pose.relative_to(seed)
        is_close = math.hypot(change.x, change.y) < MAX_SHIFT_M and abs(change.yaw) < MAX_TURN_RAD
        if match.fit > MIN_FIT and is_close:
            length = 0.5 + math.hypot(match.pose.x, match.pose.y)
            graph.link(Link(node, partner, match.pose, match.information, length))
            made += 1
    return made


def retire_surplus(atlas: Atlas, node: int, distances: Floats, in_use: set[int | None]) -> None:
    """Keep only the oldest and the newest few views from one pose, so memory follows the area."""
    near = _near(atlas, node, distances)
    changes = atlas.graph.poses[near] - atlas.graph.poses[node]
    is_alike = np.hypot(*changes[:, :2].T) < ALIKE_M
    alike = near[is_alike & (np.cos(changes[:, 2]) > math.cos(ALIKE_RAD))]
    if len(alike) <= MAX_ALIKE:
        return
    oldest, *others = alike[np.argsort(atlas.serials[alike])].tolist()
    for surplus in others[: 1 - MAX_ALIKE]:
        if surplus not in in_use and not atlas.graph.fixed[surplus]:
            atlas.retire(surplus, oldest)


def _near(atlas: Atlas, node: int, distances: Floats) -> Nodes:
    near = np.flatnonzero((distances < NEAR_M) & (atlas.serials > 0))
    return np.asarray(near[near != node])


def _partners(atlas: Atlas, node: int, distances: Floats) -> list[int]:
    """The views that overlap most, with one from each pass before a second from any."""
    near = _near(atlas, node, distances)
    focuses, poses = atlas.focuses(np.append(near, node)), atlas.graph.poses
    apart = np.abs(focuses[:-1] - focuses[-1]) + 0.3 * np.hypot(*(poses[near] - poses[node]).T[:2])
    order = np.argsort(apart)[: np.count_nonzero(apart < OVERLAP_M)]
    passes, seconds = [int(atlas.serials[node])], []
    firsts: list[int] = []
    for partner in near[order].tolist():
        serial = int(atlas.serials[partner])
        if len(firsts) == PARTNERS:
            break
        if atlas.graph.has_link(node, partner):
            continue
        if all(abs(serial - other) > SAME_PASS for other in passes):
            passes.append(serial)
            firsts.append(partner)
        else:
            seconds.append(partner)
    return (firsts + seconds)[:PARTNERS]
