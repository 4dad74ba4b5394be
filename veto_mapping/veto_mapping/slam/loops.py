"""Recognises a place that was mapped long ago or by another robot, and closes the loop."""

import math
from collections import deque
from dataclasses import dataclass

import numpy as np

from veto_common.geometry import Floats, Pose
from veto_mapping.matching.search import Candidate, Pyramid
from veto_mapping.slam.atlas import Atlas, Key
from veto_mapping.slam.graph import Link
from veto_mapping.slam.neighbours import NEAR_M
from veto_mapping.slam.patch import Patch, pyramid_of

# How wrong a pose may be after travelling so far along the graph.
DRIFT_M, DRIFT_PER_M, MAX_DRIFT_M = 0.5, 0.04, 25.0
DRIFT_RAD, DRIFT_RAD_PER_M, MAX_DRIFT_RAD = 0.12, 0.002, 0.5
OVERLAP_M = 3.0
PATCH_M = 6.0
MAX_PATCH_VIEWS = 60

SEARCH_POINTS, FIT_POINTS = 100, 400
MIN_SCORE = 0.45
AMBIGUOUS = 0.06
"""A place is not recognised while another pose scores within this of the best."""
SEARCH_BUDGET = 200_000_000
MIN_FIT = 0.45
MAX_CONFLICT = 0.15
PATCH_WORTH = 0.2
"""Of a match between two views: a patch has drift in it."""

SURE_WITHIN_M, SURE_FIT = 2.0, 0.65
"""A match this good, where the pose was known this well, needs no second one."""
AGREE_M, AGREE_RAD = 0.4, 0.06
MAX_STRAIN = 300.0
"""A loop that raises the graph's cost by more is undone."""
REBUILD_GROWTH = 1.1


@dataclass(frozen=True)
class Sighting:
    """`key` is at `pose` relative to `landmark`."""

    key: Key
    landmark: Key
    pose: Pose
    information: Floats
    fit: float


class Sightings(deque[Sighting]):
    """One robot's latest matches, which wait for others to agree with them."""

    def __init__(self) -> None:
        super().__init__(maxlen=6)


class LoopCloser:
    def __init__(self, atlas: Atlas) -> None:
        self.closed = 0
        self._atlas = atlas
        self._attempts = 0
        self._pyramids: dict[int, tuple[int, Pyramid]] = {}

    def candidate(self, key: Key, distances: Floats) -> int | None:
        """A node that may overlap `key`, though it is far away along the graph."""
        atlas = self._atlas
        far = np.flatnonzero((distances >= NEAR_M) & np.isfinite(distances) & (atlas.serials > 0))
        focuses = atlas.focuses(np.append(far, key.node))
        apart = np.abs(focuses[:-1] - focuses[-1])
        possible = (apart < _drift(distances[far]) + OVERLAP_M) & (distances[far] > 3 * apart)
        if not possible.any():
            return None
        self._attempts += 1
        far, apart = far[possible], apart[possible]
        # Now and then the biggest loop, which a nearer one that never matches would hide.
        return int(far[np.argmin(apart - 0.05 * distances[far] * (self._attempts % 3 == 0))])

    def close(self, key: Key, recent: Patch, node: int, way: float, earlier: Sightings) -> bool:
        """Look for `recent`, which ends at `key`, around a `node` that is `way` metres back."""
        graph, reach = self._atlas.graph, float(_drift(np.array(way)))
        patch = self._patch_around(node, PATCH_M + reach)
        guess = graph.pose(key.node).relative_to(graph.pose(node))
        turn = min(DRIFT_RAD + DRIFT_RAD_PER_M * way, MAX_DRIFT_RAD)
        found = _unambiguous(patch.pyramid, recent, guess, reach, turn)
        sighting = found and self._verify(key, recent, node, patch, found.pose)
        if not sighting:
            return False
        is_sure = reach < SURE_WITHIN_M and sighting.fit > SURE_FIT
        return self._is_confirmed(sighting, earlier, 0 if is_sure else 1) and self._tie(sighting)

    def join(self, key: Key, recent: Patch, part: int, earlier: Sightings) -> bool:
        """Look for `recent`, which ends at `key`, anywhere in another part of the graph."""
        atlas, graph = self._atlas, self._atlas.graph
        nodes = atlas.nodes_in(part)
        found = _unambiguous(self._pyramid(part), recent, None) if len(nodes) else None
        if found is None:
            return False
        focus = complex(*found.pose.compose(Pose(*atlas.view(key.node).focus))[:2])
        node = int(nodes[np.abs(atlas.focuses(nodes) - focus).argmin()])
        guess = found.pose.relative_to(graph.pose(node))
        sighting = self._verify(key, recent, node, self._patch_around(node, 2 * PATCH_M), guess)
        if not sighting or not self._is_confirmed(sighting, earlier, 2):
            return False
        shift, own = self._correction(sighting), int(graph.parts[key.node])
        # The older part keeps its frame.
        graph.move_part(max(own, part), shift if own > part else shift.inverse(), min(own, part))
        return self._tie(sighting)

    def _pyramid(self, part: int) -> Pyramid:
        atlas = self._atlas
        nodes = atlas.spread_out(atlas.nodes_in(part))
        if part not in self._pyramids or len(nodes) > REBUILD_GROWTH * self._pyramids[part][0]:
            self._pyramids[part] = len(nodes), pyramid_of(atlas.points(nodes), depth=5)
        return self._pyramids[part][1]

    def _patch_around(self, node: int, radius: float) -> Patch:
        atlas, poses = self._atlas, self._atlas.graph.poses
        distances = atlas.graph.distances(node, 1.5 * radius)
        apart = np.hypot(*(poses - poses[node]).T[:2])
        nodes = np.flatnonzero(np.isfinite(distances) & (apart < radius) & (atlas.serials > 0))
        nodes = atlas.spread_out(nodes[np.argsort(apart[nodes], kind="stable")])
        return atlas.patch(nodes[:MAX_PATCH_VIEWS], node)

    def _verify(
        self, key: Key, recent: Patch, node: int, patch: Patch, guess: Pose
    ) -> Sighting | None:
        cloud = recent.sample(FIT_POINTS)
        match = patch.surfaces.align(cloud, guess, 0.1, (0.3, 0.1))
        if match.fit < MIN_FIT:
            return None
        theirs = match.pose.inverse().apply(patch.surfaces.rows[::4, :2])
        theirs = theirs[np.hypot(*theirs.T) < PATCH_M]
        conflict = max(
            patch.sees_through(match.pose.apply(cloud[:, :2])), recent.sees_through(theirs)
        )
        if DEBUG:
            print(
                "verify",
                self._atlas.serials[key.node],
                self._atlas.serials[node],
                round(match.fit, 2),
                round(conflict, 2),
            )
        if conflict > MAX_CONFLICT:
            return None
        information = PATCH_WORTH * match.information
        return Sighting(key, self._atlas.keys[node], match.pose, information, match.fit)

    def _correction(self, sighting: Sighting) -> Pose:
        """What takes the key from where it is thought to be to where it was sighted."""
        sighted = self._atlas.pose(sighting.landmark).compose(sighting.pose)
        return sighted.compose(self._atlas.pose(sighting.key).inverse())

    def _is_confirmed(self, sighting: Sighting, earlier: Sightings, needed: int) -> bool:
        here = self._atlas.pose(sighting.key)
        sighted = self._correction(sighting).compose(here)
        gaps = [self._correction(other).compose(here).relative_to(sighted) for other in earlier]
        agreeing = sum(math.hypot(x, y) < AGREE_M and abs(yaw) < AGREE_RAD for x, y, yaw in gaps)
        earlier.append(sighting)
        if agreeing >= needed:
            earlier.clear()
        return agreeing >= needed

    def _tie(self, sighting: Sighting) -> bool:
        graph, start, end = self._atlas.graph, sighting.landmark.node, sighting.key.node
        before, cost = graph.poses.copy(), graph.optimise(steps=0)
        length = 2 + math.hypot(sighting.pose.x, sighting.pose.y)
        link = Link(start, end, sighting.pose, sighting.information, length)
        graph.link(link._replace(is_firm=True))
        strain = graph.optimise(steps=6) - cost
        if DEBUG:
            print("TIE", round(strain), np.abs(before - graph.poses).max(0).round(2))
        if strain > MAX_STRAIN:
            graph.unlink(start, end)
            graph.poses[:] = before
            return False
        graph.link(link)
        self._pyramids.clear()
        self.closed += 1
        return True


DEBUG = False


def _drift(way: Floats) -> Floats:
    return np.minimum(DRIFT_M + DRIFT_PER_M * way, MAX_DRIFT_M)


def _unambiguous(
    pyramid: Pyramid, recent: Patch, around: Pose | None, reach: float = 0, turn: float = 0
) -> Candidate | None:
    points = recent.sample(SEARCH_POINTS)[:, :2]
    found = pyramid.search(points, around, reach, turn, MIN_SCORE, 2, AMBIGUOUS, SEARCH_BUDGET)
    return found[0] if len(found) == 1 else None
