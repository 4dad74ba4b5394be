"""Measures a written level against its map, sharing no code with the generator."""

import io

import cv2
import numpy as np
import shapely
import trimesh
from scipy import ndimage

from veto_mapping.maps.building import Grid

SOLID_NODES = ("walls", "trim", "obstacles", "furniture")


def read_nodes(glb: bytes) -> dict[str, np.ndarray]:
    """The (N, 3, 3) triangles of each node, in the map frame."""
    scene = trimesh.load(io.BytesIO(glb), file_type="glb", process=False)
    found: dict[str, list[np.ndarray]] = {}
    for node in scene.graph.nodes_geometry:
        matrix, name = scene.graph[node]
        mesh = scene.geometry[name]
        x, y, z = trimesh.transform_points(mesh.vertices, matrix).T
        found.setdefault(node.split("_")[0], []).append(np.column_stack((x, -z, y))[mesh.faces])
    return {name: np.vstack(parts) for name, parts in found.items()}


def faces_at(nodes: dict[str, np.ndarray], height: float) -> shapely.STRtree:
    """Where a level plane cuts the solid geometry."""
    triangles = np.vstack([nodes[name] for name in SOLID_NODES if name in nodes])
    starts, ends = triangles, np.roll(triangles, -1, axis=1)
    crossing = (starts[..., 2] < height) != (ends[..., 2] < height)
    starts, ends = starts[crossing], ends[crossing]
    share = (height - starts[:, 2:]) / (ends[:, 2:] - starts[:, 2:])
    points = (starts + share * (ends - starts))[:, :2]
    return shapely.STRtree(shapely.linestrings(points.reshape(-1, 2, 2)))


def within(faces: shapely.STRtree, points: np.ndarray, distance: float) -> np.ndarray:
    near = np.zeros(len(points), dtype=bool)
    tree = shapely.STRtree(shapely.points(points))
    near[tree.query(faces.geometries, predicate="dwithin", distance=distance)[1]] = True
    return near


def coverage(grid: Grid, nodes: dict[str, np.ndarray]) -> float:
    """The share of occupied cells beside free ones that lie within 10 cm of an upright face."""
    border = grid.occupied & ndimage.binary_dilation(grid.free, np.ones((3, 3)))
    centres = grid.to_world(np.argwhere(border)[:, ::-1])
    return float(within(faces_at(nodes, 0.2), centres, 0.1).mean())


def closed_passages(grid: Grid, nodes: dict[str, np.ndarray], disc: float = 0.55) -> int:
    """How many more pieces the floor that a 60 cm disc can reach has, for `disc`, in the level."""
    grid = grid.around(grid.occupied, 1.0)
    # Points 2.5 cm apart or less, among them every cell's corners.
    split = int(np.ceil(grid.resolution / 0.025 - 1e-6))
    step = grid.resolution / split
    blocked = np.pad((~grid.free).repeat(split, axis=0).repeat(split, axis=1), 1)
    blocked = blocked[1:, 1:] | blocked[:-1, 1:] | blocked[1:, :-1] | blocked[:-1, :-1]
    room = cv2.distanceTransform(np.uint8(~blocked), cv2.DIST_L2, cv2.DIST_MASK_PRECISE) * step
    eight = np.ones((3, 3))
    before, _ = ndimage.label(room >= 0.3 - 1e-6, eight)

    passable = room >= disc / 2 - step
    doubtful = np.argwhere(passable & (room < 0.45))
    points = grid.origin.apply(doubtful[:, ::-1] * step)
    passable[tuple(doubtful[within(faces_at(nodes, 0.2), points, disc / 2)].T)] = False
    after, _ = ndimage.label(passable, eight)
    # Only pieces with room to turn in count, not slivers along a wall.
    roomy = (room >= 0.4) & passable
    roomy &= ~np.roll(roomy, 1, axis=1)
    pairs = np.unique(before[roomy].astype(np.int64) << 32 | after[roomy])
    return len(pairs) - len(np.unique(before[roomy]))
