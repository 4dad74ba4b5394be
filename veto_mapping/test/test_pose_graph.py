import math

import numpy as np
import pytest

from veto_common.geometry import Pose
from veto_mapping.slam.graph import MAP, ORIGIN, Link, PoseGraph, information_of

INFORMATION = information_of(0.01, 0.002)


def ring(size):
    """Exact links around a circle, between poses that have drifted."""
    graph, step = PoseGraph(), Pose(1, 0, math.tau / size)
    truth, drifted = [Pose()], [Pose()]
    for node in range(1, size):
        truth.append(truth[-1].compose(step))
        drifted.append(drifted[-1].compose(Pose(1.02, 0, 0.95 * step.yaw)))
        assert graph.add(drifted[-1], MAP) == node
    for node in range(size):
        graph.link(Link(node, (node + 1) % size, step, INFORMATION, 1.0, is_firm=True))
    return graph, truth


def worst(graph, truth, nodes):
    return max(graph.pose(node).distance_to(truth[node]) for node in nodes)


@pytest.mark.parametrize("size", [12, 100])
def test_a_ring_closes(size):
    graph, truth = ring(size)
    assert graph.optimise() < 0.01
    assert worst(graph, truth, range(size)) < 1e-3


def test_a_wrong_link_gives_way():
    graph, truth = ring(40)
    graph.optimise()
    graph.link(Link(5, 25, Pose(1, 1, 1), INFORMATION, 1.0))
    graph.optimise()
    assert worst(graph, truth, range(40)) < 0.02


def test_only_the_nodes_asked_for_move():
    graph, _ = ring(12)
    before = graph.poses.copy()
    graph.optimise(np.array([ORIGIN, 10, 11]))
    assert np.flatnonzero((graph.poses != before).any(axis=1)).tolist() == [10, 11]


def test_merging_a_node_keeps_the_ring_whole():
    graph, truth = ring(12)
    graph.optimise()
    graph.merge(4, 3)
    graph.merge(7, 8)
    kept = [node for node in range(12) if node not in (4, 7)]
    graph.poses[kept[1:]] += 0.1
    graph.optimise()
    assert graph.link_count == 10
    assert worst(graph, truth, kept) < 1e-3
    assert graph.add(Pose(), MAP) in (4, 7)


def test_distances_take_the_shorter_way_round():
    graph, _ = ring(12)
    assert graph.distances(2)[:12].tolist() == [2, 1, 0, 1, 2, 3, 4, 5, 6, 5, 4, 3]
    assert np.isfinite(graph.distances(2, limit=2.5)).sum() == 5
