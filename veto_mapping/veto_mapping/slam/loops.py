"""Closes loops and joins parts, once sightings from several keys agree."""

import math
from collections import deque

import numpy as np

from veto_common.geometry import Floats, Pose
from veto_mapping.slam.atlas import Atlas, Key
from veto_mapping.slam.graph import Link
from veto_mapping.slam.neighbours import NEAR_M, OVERLAP_M
from veto_mapping.slam.patch import Patch
from veto_mapping.slam.recognition import Recogniser, Sighting, drift

SURE_WITHIN_M, SURE_FIT = 2.0, 0.65
"""A match this good, where the pose was known this well, needs no second one."""
TO_CLOSE, TO_JOIN = 2, 3
"""How many clean sightings must agree. Others count for a part, and never join."""
UNCLEAN_WORTH = 0.5
AGREE_M, AGREE_RAD = 0.4, 0.06
HINDSIGHT_STRIDE, HINDSIGHT_SEARCHES, HINDSIGHT_M = 6, 200, 3.0
HINDSIGHT_STEPS = (0, 2, -2, 4, -4, 6, -6)
"""The keys that are asked to confirm a sighting, counted from its own."""
MAX_STRAIN = 300.0
"""A loop that raises the graph's cost by more is undone."""


class Sightings(deque[Sighting]):
    """One robot's latest matches, which wait for others to agree with them."""

    def __init__(self) -> None:
        super().__init__(maxlen=8)


class LoopCloser:
    def __init__(self, atlas: Atlas) -> None:
        self.closed = 0
        self._atlas = atlas
        self._recogniser = Recogniser(atlas)
        self._attempts = 0

    def candidate(self, key: Key, distances: Floats) -> int | None:
        """A node that may overlap `key`, though it is far away along the graph."""
        atlas = self._atlas
        far = np.flatnonzero((distances >= NEAR_M) & np.isfinite(distances) & (atlas.serials > 0))
        focuses = atlas.focuses(np.append(far, key.node))
        apart = np.abs(focuses[:-1] - focuses[-1])
        possible = (apart < drift(distances[far]) + OVERLAP_M) & (distances[far] > 3 * apart)
        if not possible.any():
            return None
        self._attempts += 1
        far, apart = far[possible], apart[possible]
        # Now and then the biggest loop, which a nearer one that never matches would hide.
        return int(far[np.argmin(apart - 0.05 * distances[far] * (self._attempts % 3 == 0))])

    def close(self, key: Key, recent: Patch, node: int, way: float, earlier: Sightings) -> bool:
        sighting = self._recogniser.around(key, recent, node, way)
        if sighting is None:
            return False
        is_sure = drift(np.array(way)) < SURE_WITHIN_M and sighting.fit > SURE_FIT
        needed = 1 if is_sure else TO_CLOSE
        return self._is_confirmed(sighting, earlier, needed) and self._tie(sighting)

    def join(self, key: Key, recent: Patch, part: int, earlier: Sightings) -> bool:
        sighting = self._recogniser.anywhere(key, recent, part)
        if not (sighting and sighting.is_clean and self._is_confirmed(sighting, earlier, TO_JOIN)):
            return False
        graph = self._atlas.graph
        shift, own = self._correction(sighting), int(graph.parts[key.node])
        # The older part keeps its frame.
        graph.move_part(max(own, part), shift if own > part else shift.inverse(), min(own, part))
        self._recogniser.forget_maps()
        graph.link(_link(sighting))
        self.closed += 1
        return True

    def join_in_hindsight(self, part: int, other: int) -> bool:
        """One robot may have come to a place only after the other had left it."""
        return self._look_for(part, other) or self._look_for(other, part)

    def _look_for(self, part: int, other: int) -> bool:
        atlas, nodes = self._atlas, self._atlas.nodes_in(part)
        nodes = nodes[np.argsort(atlas.serials[nodes])].tolist()
        stride = max(HINDSIGHT_STRIDE, len(nodes) // HINDSIGHT_SEARCHES)
        for middle in range(0, len(nodes), stride):
            sightings = Sightings()
            for index in (middle + step for step in HINDSIGHT_STEPS):
                if 0 <= index < len(nodes):
                    patch = atlas.patch_around(nodes[index], HINDSIGHT_M)
                    if self.join(atlas.keys[nodes[index]], patch, other, sightings):
                        return True
                if not sightings:
                    break
        return False

    def _correction(self, sighting: Sighting) -> Pose:
        """What takes the key from where it is thought to be to where it was sighted."""
        thought = self._atlas.pose(sighting.key)
        return self._recogniser.sighted_pose(sighting).compose(thought.inverse())

    def _is_confirmed(self, sighting: Sighting, earlier: Sightings, needed: int) -> bool:
        earlier.append(sighting)
        here, sighted = self._atlas.pose(sighting.key), self._recogniser.sighted_pose(sighting)
        agreeing = 0.0
        for other in earlier:
            x, y, yaw = self._correction(other).compose(here).relative_to(sighted)
            if math.hypot(x, y) < AGREE_M and abs(yaw) < AGREE_RAD:
                agreeing += 1 if other.is_clean else UNCLEAN_WORTH
        if agreeing >= needed:
            earlier.clear()
        return agreeing >= needed

    def _tie(self, sighting: Sighting) -> bool:
        graph, link = self._atlas.graph, _link(sighting)
        before, cost = graph.poses.copy(), graph.optimise(steps=0)
        # Firm at first, or it would give way to the drift that it is to remove.
        graph.link(link._replace(is_firm=True))
        if graph.optimise(steps=6) - cost > MAX_STRAIN:
            graph.unlink(link.start, link.end)
            graph.poses[:] = before
            return False
        graph.link(link)
        self._recogniser.forget_maps()
        self.closed += 1
        return True


def _link(sighting: Sighting) -> Link:
    length = 2 + math.hypot(sighting.pose.x, sighting.pose.y)
    start, end = sighting.landmark.node, sighting.key.node
    return Link(start, end, sighting.pose, sighting.information, length)
